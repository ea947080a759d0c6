import type { Settings } from '../store/settings.ts'
import type { BoardRow } from '../team/board.ts'
import type { Waiting } from './attention.ts'

/**
 * The agents to tell the person of. What waited before `since`, when Baton started, is no news. A limit or a
 * death is left out, since it raises a relief.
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
