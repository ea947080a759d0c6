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

const requestsAtOnce = 6

/** Does a few at a time. After a failure it starts no more, and lets those under way end before it throws. */
export async function eachAtOnce<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  const rest = items.toReversed()
  const worker = async (): Promise<void> => {
    try {
      while (rest.length > 0) await work(rest.pop() as T)
    } catch (error) {
      rest.length = 0
      throw error
    }
  }
  const outcomes = await Promise.allSettled(Array.from({ length: requestsAtOnce }, worker))
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason
}
