import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import type { Brief } from '../views/brief.ts'
import { briefSchema } from '../views/brief-schema.ts'
import { listCheckpoints, withCheckpoint } from './records.ts'
import { readDocument, type Snapshot } from './snapshot.ts'

export async function readStoredBrief(snapshot: Snapshot): Promise<Brief | undefined> {
  return briefSchema.safeParse(await readDocument(snapshot, 'brief')).data
}

/** The brief in the session's newest checkpoint that can be read. */
export async function readLastBrief(store: Store, session: string): Promise<Brief | undefined> {
  for (const { id } of listCheckpoints(store, session)) {
    try {
      const brief = await withCheckpoint({ machine: store.machine, store }, id, readStoredBrief)
      if (brief) return brief
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
    }
  }
  return undefined
}
