import { Store } from '../store/store.ts'
import type { Machine } from '../system/machine.ts'

/** What every operation works on. Opening it costs nothing: each database opens at its first use. */
export interface Baton {
  machine: Machine
  store: Store
  close(): void
}

export function openBaton(machine: Machine): Baton {
  const store = new Store(machine)
  return { machine, store, close: () => store.close() }
}
