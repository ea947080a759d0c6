import type { Settings } from '../store/settings.ts'
import type { BoardRow, Wait } from './board.ts'

export const rowTitle = ({ title, instance, project }: BoardRow): string =>
  `${title ?? instance ?? 'An agent'} in ${project}`

/**
 * The reasons for which a row waits that are worth a notification. An agent that was already waiting at `since` is not,
 * and neither is a limit or a death by itself, since the request that it raises is.
 */
export function listNews({ waits, state, lastSignAt }: BoardRow, notify: Settings['notify'], since: number): Wait[] {
  const isWanted = notify === 'all' || (notify === 'blocked' && state !== 'finished')
  return waits.filter(
    ({ relief }) => relief !== null || (isWanted && lastSignAt >= since && state !== 'limit' && state !== 'killed'),
  )
}
