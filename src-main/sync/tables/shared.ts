import type { Store } from '../../store/store.ts'

// The sessions that went to or came from a device by name. A teammate hears of no others, and has a say in no others.

export function markShared(store: Store, session: string, device: string): void {
  store.insert('sync_shared', { session, device }, 'IGNORE')
}

export const isShared = (store: Store, session: string, device: string): boolean =>
  store.get('SELECT 1 FROM sync_shared WHERE session = ? AND device = ?', session, device) !== undefined
