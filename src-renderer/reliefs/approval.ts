import { useEffect, useRef, useState } from 'react'
import type { Choice, Shown } from '../../src-main/relief/reliefs.ts'
import { type Action, afterCalls, CallError, call } from '../kit/index.ts'

interface Approval {
  /** Why the last approval was refused: what had changed. */
  changed: string | undefined
  approving(approve: (shown: Shown) => Promise<unknown>): Pick<Action, 'disabled' | 'run'>
}

const editsHandoff = /^handoff (commit|objective|pin|unpin)$/

/**
 * The review updates by itself, perhaps out of sight. So an approval covers what the review opened with, and what the
 * person changed in it since. If anything else differs, the core refuses and says how, and the review counts afresh.
 */
export function useApproval(id: string, choice: Choice, shown: Shown | undefined): Approval {
  const seen = useRef<{ shown: Shown; choice: Choice }>(undefined)
  const renewing = useRef<Promise<unknown>>(undefined)
  const [changed, setChanged] = useState<string>()
  if (shown && seen.current?.choice !== choice) {
    seen.current = { choice, shown: { ...(seen.current?.shown ?? shown), successor: shown.successor } }
  }

  useEffect(() => {
    async function renewHandoff(): Promise<void> {
      const { review } = await call('relief show', { id, ...choice, remember: false })
      if (review && seen.current) seen.current.shown.handoff = review.shown.handoff
    }
    return afterCalls((name) => {
      // Should this fail, the approval is refused and shows the edit, which is safe.
      if (editsHandoff.test(name)) renewing.current = renewHandoff().catch(() => {})
    })
  }, [id, choice])

  return {
    changed,
    approving: (approve) => ({
      disabled: !shown,
      async run() {
        await renewing.current
        if (!seen.current) return
        setChanged(undefined)
        await approve(seen.current.shown).catch((error) => {
          if (!(error instanceof CallError && error.code === 'changed')) throw error
          seen.current = undefined
          setChanged(error.message)
        })
      },
    }),
  }
}
