import type { OperationName } from '../../src-main/api/operations.ts'
import type { Change } from '../../src-main/desktop/contract.ts'

/** `session` is the one that the query's input names, and `clock` is for leases and liveness, which send no event. */
type Source = keyof Change | 'session' | 'clock'

const everything: Source[] = ['sessions', 'team', 'files']

/** What each answer is made from. One that is not listed follows everything but the clock. */
const sources: Partial<Record<OperationName, Source[]>> = {
  entries: ['session'],
  diffs: ['session'],
  changes: ['session'],
  context: ['session'],
  brief: ['session', 'files'],
  search: ['session', 'files'],
  'index status': ['sessions'],
  settings: ['team'],
  history: ['team'],
  inbox: ['team'],
  'restore list': ['team'],
  'imports pending': ['team', 'files'],
  imports: ['team', 'files'],
  presets: ['team', 'files'],
  setup: ['team', 'files'],
  status: [...everything, 'clock'],
  board: [...everything, 'clock'],
  problems: [...everything, 'clock'],
  'relief list': [...everything, 'clock'],
  'relief show': [...everything, 'clock'],
  'relief resets': [...everything, 'clock'],
  'sync status': [...everything, 'clock'],
  'sync arrivals': ['team', 'clock'],
  'sync list': [...everything, 'clock'],
}

export const followsClock = (name: OperationName): boolean => sources[name]?.includes('clock') ?? false

/** Whether a change may have outdated the answer to this question. */
export function outdates(change: Change, name: OperationName, { session }: { session?: unknown }): boolean {
  return (sources[name] ?? everything).some((source) => {
    if (source !== 'session') return source !== 'clock' && change[source]
    return typeof session === 'string' ? change.sessions?.includes(session) : change.sessions
  })
}
