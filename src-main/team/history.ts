import type { Store } from '../store/store.ts'

export interface HistoryEntry {
  at: number
  instance: string
  event: 'joined' | 'claimed' | 'released' | 'lapsed' | 'broken' | 'moved' | 'lead' | 'rested' | 'woke' | 'replaced'
  /** The claim's target, or the member whose lead moved. */
  target: string | null
  from: string | null
  relief: string | null
}

export function recordHistory(
  store: Store,
  instance: string,
  event: HistoryEntry['event'],
  { target = null, from = null, relief = null }: Partial<Pick<HistoryEntry, 'target' | 'from' | 'relief'>> = {},
): void {
  store.insert('history', { at: store.machine.now(), instance, event, target, cameFrom: from, relief })
}

/** Oldest first: what happened to one instance or came from it, or to all. */
export function listHistory(store: Store, instance: string | null): HistoryEntry[] {
  return store.all<HistoryEntry>(
    `SELECT at, instance, event, target, came_from AS "from", relief FROM history
     WHERE @instance IS NULL OR instance = @instance OR came_from = @instance ORDER BY rowid`,
    { instance },
  )
}
