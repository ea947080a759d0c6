import { agents } from '../agents/index.ts'
import type { Session } from '../catalog/session.ts'

export interface ContextUse {
  tokens: number | null
  /** Where the agent compacts, which can be far below its window's size. */
  compactsAt: number | null
  /** How much of the way there it has come, if both are known. */
  share: number | null
}

export function contextUseOf({ agent, model, contextTokens: tokens, contextWindow }: Session): ContextUse {
  const compactsAt = agents[agent].compactsAt(model, contextWindow)
  return { tokens, compactsAt, share: tokens !== null && compactsAt ? tokens / compactsAt : null }
}

/** One line for a status bar. */
export function statusLine(session: Session, threshold: number): string {
  const { doneTodos, openTodos, compactions, status } = session
  const { share } = contextUseOf(session)
  const todos = doneTodos + openTodos > 0 ? `${doneTodos} done, ${openTodos} to do` : 'no todo list'
  const left = share === null ? 'context left unknown' : `${Math.max(0, Math.round(100 * (1 - share)))}% context left`
  const advice =
    (status === 'rate-limited' && 'usage limit reached: hand over or wait') ||
    (share !== null && share >= threshold && 'start fresh now') ||
    (compactions > 0 && `compacted ${compactions}×: start fresh if it drifts`) ||
    (share === null ? 'cannot say whether to start fresh' : 'no need to start fresh')
  return [todos, left, advice].join(' · ')
}
