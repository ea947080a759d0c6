import { useEffect, useRef, useState } from 'react'
import type { Choice, Shown } from '../../src-main/relief/reliefs.ts'
import { afterCalls, CallError, call } from '../kit/index.ts'
import { currentChoice } from './choices.ts'
import { Seen } from './seen.ts'

interface Approval {
  /** Why the last approval was refused: what had changed. */
  changed: string | undefined
  approve(send: (choice: Choice, shown: Shown) => Promise<unknown>): Promise<void>
}

const editsHandoff = /^handoff (commit|objective|pin|unpin)$/

export const useSeen = (): Seen =>
  useState(
    () => new Seen(async (id, choice) => (await call('relief show', { id, ...choice, remember: false })).review?.shown),
  )[0]

export function useApproval(id: string, choice: Choice | undefined, shown: Shown | undefined): Approval {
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
