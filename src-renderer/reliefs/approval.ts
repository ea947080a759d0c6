import { useEffect, useRef, useState } from 'react'
import type { Shown, SuccessorChoice } from '../../src-main/team/relief-types.ts'
import { features } from '../core/feature.ts'
import { afterCalls, CallError, call } from '../kit/index.ts'
import { currentChoice } from './choices.ts'
import { SeenReviews } from './seen.ts'

interface Approval {
  /** Why the last approval was refused: what had changed. */
  changed: string | undefined
  approve(send: (choice: SuccessorChoice, shown: Shown) => Promise<unknown>): Promise<void>
}

const editsHandoff = /^handoff (commit|objective|pin|unpin|undo-unpin)$/

/** False if the person would rather not approve yet. What they save on the way counts as seen. */
export async function saveBeforeApproval(seen: SeenReviews, id: string, choice: SuccessorChoice): Promise<boolean> {
  let edited = false
  const stop = afterCalls((name) => {
    edited ||= editsHandoff.test(name)
  })
  try {
    for (const { beforeApproval } of features) if (beforeApproval && !(await beforeApproval(id))) return false
  } finally {
    stop()
  }
  if (edited) await seen.renewHandoff(id, choice)
  return true
}

export const useSeen = (): SeenReviews =>
  useState(
    () =>
      new SeenReviews(
        async (id, choice) => (await call('relief show', { id, ...choice, remember: false })).review?.shown,
      ),
  )[0]

export function useApproval(id: string, choice: SuccessorChoice | undefined, shown: Shown | undefined): Approval {
  const seen = useSeen()
  const renewing = useRef<Promise<unknown>>(undefined)
  const [changed, setChanged] = useState<string>()
  if (choice) seen.note(id, choice, shown)

  useEffect(
    () =>
      afterCalls((name) => {
        // Should this fail, the approval is refused and shows the edit, which is safe.
        if (editsHandoff.test(name)) renewing.current = seen.renewHandoff(id, currentChoice(id)).catch(() => {})
      }),
    [id, seen],
  )

  return {
    changed,
    async approve(send) {
      await renewing.current
      const chosen = currentChoice(id)
      if (!(await saveBeforeApproval(seen, id, chosen))) return
      const covered = await seen.covering(id, chosen)
      if (!covered) return
      setChanged(undefined)
      await send(chosen, covered).catch((error) => {
        if (!(error instanceof CallError && error.code === 'changed')) throw error
        seen.forget(id)
        setChanged(error.message)
      })
    },
  }
}
