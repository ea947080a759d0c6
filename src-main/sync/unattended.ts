import type { Baton } from '../catalog/baton.ts'
import { flush, isStoreFailure, round } from './round.ts'

export async function unattendedRound(baton: Baton, signal?: AbortSignal): Promise<void> {
  try {
    await round(baton.store, { signal }, flush)
  } catch (error) {
    // The round has recorded it, and the next one tries again.
    if (!isStoreFailure(error)) throw error
  }
}
