import type { Store } from '../../store/store.ts'

// The objects of this machine's outboxes that are known to be in the store.

export const listUploads = (store: Store): string[] =>
  store.all<{ name: string }>('SELECT name FROM sync_objects').map(({ name }) => name)

export const isUploaded = (store: Store, name: string): boolean =>
  store.get('SELECT 1 FROM sync_objects WHERE name = ?', name) !== undefined

export function addUploads(store: Store, names: string[]): void {
  store.write(() => {
    for (const name of names) store.insert('sync_objects', { name }, 'IGNORE')
  })
}

/** Returns how many of them were known. */
export const removeUploads = (store: Store, names: string[]): number =>
  store.run('DELETE FROM sync_objects WHERE name IN (SELECT value FROM json_each(?))', JSON.stringify(names))
