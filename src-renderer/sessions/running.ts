import type { Session } from '../../src-main/catalog/session.ts'
import type { ListedSession } from '../../src-main/team/titles.ts'
import type { statuses } from './marks.tsx'

type Mark = (typeof statuses)['live']

/** Whether a session's process runs, also at a usage limit. */
export const isOpen = ({ liveness }: Session): boolean => liveness === 'busy' || liveness === 'idle'

/** A replaced session may still be open, but its work has moved on. */
export const isAtWork = (session: ListedSession): boolean => (isOpen(session) || session.stalled) && !session.replacedBy

/** What sets a session apart from its status. */
export function markOf({ stalled, waitingFor, replacedBy }: Session & Partial<ListedSession>): Mark | undefined {
  if (replacedBy) return { label: 'Replaced', tone: 'neutral', hollow: true }
  if (waitingFor) return { label: 'Asks you', tone: 'accent' }
  return stalled ? { label: 'Stalled', tone: 'warn', hollow: true } : undefined
}
