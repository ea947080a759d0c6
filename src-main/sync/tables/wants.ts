import type { Store } from '../../store/store.ts'
import { hour } from '../../system/time.ts'

// Objects that were found damaged. For an hour, this machine's head asks their sender to write them again.

/** Those that these devices sent. */
export function listWants(store: Store, devices: string[]): string[] {
  const sql = `SELECT sync_wants.name FROM sync_wants JOIN sync_outboxes ON instr(sync_wants.name, outbox)
    WHERE at >= ? AND device IN (SELECT value FROM json_each(?))`
  return store.all<{ name: string }>(sql, store.machine.now() - hour, JSON.stringify(devices)).map(({ name }) => name)
}

/** False if it is wanted already. */
export function addWant(store: Store, name: string): boolean {
  const at = store.machine.now()
  store.run('DELETE FROM sync_wants WHERE at < ?', at - hour)
  return store.insert('sync_wants', { name, at }, 'IGNORE')
}

/** False if it was not wanted. */
export const removeWant = (store: Store, name: string): boolean =>
  store.run('DELETE FROM sync_wants WHERE name = ?', name) > 0

export function clearWants(store: Store): void {
  store.run('DELETE FROM sync_wants')
}
