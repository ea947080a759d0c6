import type { Store } from '../../store/store.ts'
import type { Unread } from '../format.ts'

/** `stranger`: signed by a device that is not paired here. `old`: a later head of that outbox has been read. */
export type HeadVerdict = Unread | 'stranger' | 'old' | 'arriving' | 'read'

/** What came of reading one file among the store's heads. */
export interface SeenHead {
  name: string
  version: string
  verdict: HeadVerdict
  device: string | null
}

export const listHeads = (store: Store): SeenHead[] =>
  store.all('SELECT name, version, verdict, device FROM sync_heads')

export function saveHead(store: Store, { name, version, verdict, device }: SeenHead): void {
  store.insert('sync_heads', { name, version, verdict, device }, 'REPLACE')
}

export function removeHead(store: Store, name: string): void {
  store.run('DELETE FROM sync_heads WHERE name = ?', name)
}

/** The next round then reads every head again. */
export function clearHeads(store: Store): void {
  store.run('DELETE FROM sync_heads')
}

/** Each head's verdict and its device's name. A sync tool's conflict copies, whose names are longer, are left out. */
export const listVerdicts = (store: Store): { verdict: HeadVerdict; from: string | null }[] =>
  store.all(`SELECT verdict, coalesce(label, sync_devices.name) AS "from"
    FROM sync_heads LEFT JOIN sync_devices ON code = device WHERE length(sync_heads.name) = length('heads/') + 32`)
