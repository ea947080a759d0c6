import { Store } from '../store/store.ts'
import type { Machine } from '../system/machine.ts'
import { Catalog } from './catalog.ts'

/** The stores that every operation works on. Opening them costs nothing: each database opens at its first use. */
export interface Baton {
  machine: Machine
  store: Store
  catalog: Catalog
  close(): void
}

export function openBaton(machine: Machine): Baton {
  const store = new Store(machine)
  const catalog = new Catalog(machine)
  return {
    machine,
    store,
    catalog,
    close() {
      catalog.close()
      store.close()
    },
  }
}
