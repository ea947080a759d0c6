import { type Activity, buildActivity } from '../brief/activity.ts'
import type { Brief } from '../brief/brief.ts'
import { buildBrief } from '../brief/build.ts'
import { Digest, type Digested } from '../brief/digest.ts'
import { Lister } from '../brief/lister.ts'
import type { Machine } from '../system/machine.ts'
import { replay } from './entries.ts'
import { LastCallsSink } from './last-calls.ts'
import type { CatalogDatabase } from './tables/database.ts'
import { readEvents } from './tables/pages.ts'
import { readPageIds } from './tables/readings.ts'
import type { TranscriptRow } from './tables/transcripts.ts'
import { listSubagentRows, summaryIn } from './tables/transcripts.ts'

/** A session's brief, with what its activity is made from. */
export interface BuiltRecord {
  /** The id of each transcript's last page. Pages never change, so the record is valid while these ids are the same. */
  stamp: string
  digests: [main: Digested, subagents: Digested[]]
  lister: Lister
  brief: Brief
  activity?: Activity
}

function digestOf(database: CatalogDatabase, { key }: TranscriptRow): Digest {
  const { lastRead } = database
  if (lastRead && lastRead.lastPage === readPageIds(database, key).at(-1)) return lastRead.digest
  const digest = new Digest()
  for (const events of readEvents(database, key)) for (const event of events) digest.add(event)
  return digest
}

/** The last one is kept, since a session's screen, its review and its handoff each ask for it in turn. */
export function buildRecord(database: CatalogDatabase, main: TranscriptRow): BuiltRecord {
  return database.read(() => {
    const subagents = listSubagentRows(database, main)
    const stamp = [main, ...subagents]
      .map((row) => `${readPageIds(database, row.key).at(-1)} ${summaryIn(row).skippedLines}`)
      .join()
    if (database.lastBuilt?.stamp === stamp) return database.lastBuilt
    const digested = (row: TranscriptRow): Digested => ({
      id: row.id,
      digest: digestOf(database, row),
      skippedLines: summaryIn(row).skippedLines,
    })
    const digests: BuiltRecord['digests'] = [digested(main), subagents.map(digested)]
    const lister = new Lister()
    database.lastBuilt = { stamp, digests, lister, brief: buildBrief(main.agent, ...digests, lister) }
    return database.lastBuilt
  })
}

/** All that a packet is made from. */
export async function readRecord(
  database: CatalogDatabase,
  machine: Machine,
  main: TranscriptRow,
): Promise<{ brief: Brief; activity: Activity }> {
  const built = buildRecord(database, main)
  if (!built.activity) {
    const sink = new LastCallsSink()
    await replay(database, machine, main, sink)
    built.activity = { ...buildActivity(...built.digests, built.lister), calls: sink.calls }
  }
  return { brief: built.brief, activity: built.activity }
}
