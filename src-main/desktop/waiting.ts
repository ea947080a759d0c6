import type { Settings } from '../store/settings.ts'
import type { BoardRow } from '../team/board.ts'
import type { Waiting } from './attention.ts'

/**
 * The waiting agents to notify the person of. Those that were already waiting when Baton started are skipped. So are
 * limits and deaths, which raise a relief instead.
 */
export function waitingAgents(rows: BoardRow[], notify: Settings['notify'], since: number): Waiting[] {
  return rows
    .filter(({ needsPerson, state }) => needsPerson && state !== 'limit' && state !== 'killed')
    .map(({ session, title, project, state, label, detail, lastSignAt }) => ({
      id: `${session} ${state} ${detail}`,
      title: `${title ?? 'An agent'} in ${project}`,
      why: [label, detail].filter(Boolean).join('. '),
      relief: null,
      notifies: lastSignAt >= since && (notify === 'all' || (notify === 'blocked' && state !== 'finished')),
    }))
}
