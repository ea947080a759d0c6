import { buildRecord } from '../record/build.ts'
import { Digest, type Digested } from '../record/digest.ts'
import type { SessionRecord } from '../record/record.ts'
import { Refusal } from '../system/errors.ts'
import type { Finder } from './find.ts'
import type { CatalogDatabase } from './tables/database.ts'
import { hasOutputs, readEvents, readPageIds, readTranscriptOfRow } from './tables/pages.ts'
import { getRow, listSubagentRows, summaryIn, type TranscriptRow } from './tables/transcripts.ts'

/** Reads again, with what commands printed, those of a session's transcripts that only the index has read. */
export async function withOutputs(
  { database, machine, staysFree }: Finder,
  main: TranscriptRow,
): Promise<TranscriptRow> {
  for (let tries = 0; tries < 3; tries++) {
    const lacking = [main, ...listSubagentRows(database, main)]
      .filter(({ key }) => !hasOutputs(database, key))
      .map(({ key, agent, source }) => ({ agent, source, transcript: readTranscriptOfRow(database, key) }))
    if (lacking.length === 0) break
    const { update } = await import('./indexing/update.ts')
    if (!(await update(database, machine, lacking, { withWords: true, withOutputs: true, staysFree })).overtaken) break
  }
  const row = getRow(database, main.key)
  if (!row) throw new Refusal('no-session', `Session ${main.id} is no longer in ${main.file}.`)
  return row
}

function digestOf(database: CatalogDatabase, { key }: TranscriptRow): Digest {
  const { lastRead } = database
  if (lastRead && lastRead.lastPage === readPageIds(database, key).at(-1)) return lastRead.digest
  const digest = new Digest()
  for (const events of readEvents(database, key)) for (const event of events) digest.add(event)
  return digest
}

/** The last record is remembered, since a session's screen, its review and its handoff each ask for it in turn. */
export function readRecord(database: CatalogDatabase, main: TranscriptRow): SessionRecord {
  return database.read(() => {
    const subagents = listSubagentRows(database, main)
    const stamp = [main, ...subagents]
      .map((row) => `${readPageIds(database, row.key).at(-1)} ${summaryIn(row).skippedLines}`)
      .join()
    const digested = (row: TranscriptRow): Digested => ({
      id: row.id,
      digest: digestOf(database, row),
      skippedLines: summaryIn(row).skippedLines,
    })
    if (database.lastBuilt?.stamp !== stamp)
      database.lastBuilt = { stamp, record: buildRecord(main.agent, digested(main), subagents.map(digested)) }
    return database.lastBuilt.record
  })
}
