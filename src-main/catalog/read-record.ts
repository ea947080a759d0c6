import { buildRecord } from '../record/build.ts'
import { Digest, type Digested } from '../record/digest.ts'
import type { SessionRecord } from '../record/record.ts'
import { outputsOf } from './outputs.ts'
import type { CatalogDatabase } from './tables/database.ts'
import { readEvents, readPageIds } from './tables/pages.ts'
import { listSubagentRows, summaryIn, type TranscriptRow } from './tables/transcripts.ts'

function digestOf(database: CatalogDatabase, { key }: TranscriptRow): Digest {
  const { lastRead } = database
  if (lastRead && lastRead.lastPage === readPageIds(database, key).at(-1)) return lastRead.digest
  const digest = new Digest()
  for (const events of readEvents(database, key)) for (const event of events) digest.add(event)
  return digest
}

/** The last record is remembered, since a session's screen, its review and its handoff each ask for it in turn. */
export async function readRecord(database: CatalogDatabase, main: TranscriptRow): Promise<SessionRecord> {
  const outputsIn = await outputsOf(main.agent)
  return database.read(() => {
    const subagents = listSubagentRows(database, main)
    const stamp = [main, ...subagents]
      .map((row) => `${readPageIds(database, row.key).at(-1)} ${summaryIn(row).skippedLines}`)
      .join()
    const digested = (row: TranscriptRow): Digested => ({
      id: row.id,
      digest: digestOf(database, row),
      skippedLines: summaryIn(row).skippedLines,
      readOutput: outputsIn(row.file),
    })
    if (database.lastBuilt?.stamp !== stamp)
      database.lastBuilt = { stamp, record: buildRecord(main.agent, digested(main), subagents.map(digested)) }
    return database.lastBuilt.record
  })
}
