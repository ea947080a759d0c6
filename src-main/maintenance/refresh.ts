import type { Baton } from '../catalog/baton.ts'
import type { Indexing, Refreshed } from '../catalog/catalog.ts'

const keepDeleted = async (baton: Baton): Promise<boolean> =>
  !baton.store.isNew && (await import('../checkpoints/deleted.ts')).keepDeletedSessions(baton)

/** Reads what is new in every store, and keeps listing sessions that an agent deleted if Baton has a copy. */
export async function refreshAll(
  baton: Baton,
  { signal, progress }: { signal: AbortSignal; progress(indexing: Indexing): void },
): Promise<Refreshed> {
  const refreshed = await baton.catalog.refresh({ signal, progress })
  if (!(await keepDeleted(baton))) return refreshed
  const again = await baton.catalog.refresh({ signal, progress })
  return { ...again, bytesRead: refreshed.bytesRead + again.bytesRead }
}
