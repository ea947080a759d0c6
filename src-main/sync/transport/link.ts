import type { Store } from '../../store/store.ts'
import type { Machine } from '../../system/machine.ts'
import { requireSyncState } from '../tables/state.ts'
import { openTransport } from './open.ts'
import type { Transport } from './transport.ts'

export interface Controls {
  signal?: AbortSignal
  progress?(progress: { label: string; done: number; total?: number }): void
}

/** An open way to the sync store. */
export interface Connection extends Controls {
  machine: Machine
  store: Store
  transport: Transport
  bytesSent: number
  /** The objects that were put and are not yet recorded as uploaded, with their size in all. */
  batch: { names: Set<string>; bytes: number }
}

export async function withConnection<T>(
  store: Store,
  { signal, progress }: Controls,
  work: (link: Connection) => Promise<T>,
): Promise<T> {
  const { machine } = store
  const transport = await openTransport(machine, requireSyncState(store).target, signal)
  try {
    const batch = { names: new Set<string>(), bytes: 0 }
    const result = await work({ machine, store, transport, signal, progress, bytesSent: 0, batch })
    await transport.flush()
    return result
  } finally {
    transport.close()
  }
}
