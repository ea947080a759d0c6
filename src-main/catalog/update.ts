import { agents } from '../agents/index.ts'
import type { Digest } from '../brief/digest.ts'
import { Refusal } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import type { CatalogDatabase } from './database.ts'
import { Batcher, type Done, type Failed, type Job, type Page, type Report, runJob } from './job.ts'
import { type Found, pageIds, pageOf, removeOtherPages, removePages } from './rows.ts'
import { wordsOf } from './words.ts'

/** With less than this to read, starting threads costs more than it saves. */
const threadBytes = 16e6
/** Transcripts above this are read last, so that they hold up no others. */
const giantBytes = 32e6

export interface UpdateOptions {
  withWords: boolean
  /** Whether this thread has others to answer meanwhile, so that even one long transcript is read in another. */
  staysFree?: boolean
  signal?: AbortSignal
  /** Called as transcripts are stored, with the ids of their sessions. */
  onRead?(changed: string[], done: number, total: number): void
}

export interface Updated {
  bytesRead: number
  changed: string[]
  /** Whether another process stored a reading first, which may be older than ours. */
  overtaken: boolean
}

/** A transcript being read. Its new pages are stored as they come, and count only at the end. */
interface Pending {
  job: Job
  version: number
  oldPages: number[]
  newPages: number[]
  bytes: number
}

function prepare(database: CatalogDatabase, { agent, source, transcript }: Found, withWords: boolean): Pending {
  const { file, id, parent = null } = transcript
  const { key, version, bytes } = database.get(
    `INSERT INTO transcripts (agent, source, file, found_as, id, parent) VALUES (?, ?, ?, ?, ?, ?)
     ON CONFLICT DO UPDATE SET version = version RETURNING key, version, bytes`,
    ...[agent, source, file, id, id, parent],
  ) as { key: number; version: number; bytes: number }
  const cursor =
    database.get<{ cursor: string | null }>('SELECT cursor FROM readings WHERE key = ?', key)?.cursor ?? null
  const oldPages = cursor ? pageIds(database, key) : []
  const pages = oldPages.map((page) => pageOf(database, page).events)
  // Parsed here too, since here a failure is known to be the catalog's and not the transcript's.
  JSON.parse(pages.at(-1) ?? '[]')
  const grown = cursor && transcript.bytes > bytes ? transcript.bytes - bytes : transcript.bytes
  return { job: { key, agent, transcript, cursor, pages, withWords }, version, oldPages, newPages: [], bytes: grown }
}

/** The words go in together: any other write between them would make SQLite flush a segment of its index. */
function addPages(database: CatalogDatabase, pages: Page[]): number[] {
  // Node encodes text quicker than the driver does.
  const insert = 'INSERT INTO pages (key, first, events) VALUES (?, ?, CAST(? AS TEXT))'
  const ids = pages.map(({ key, first, events }) =>
    Number(database.run(insert, key, first, Buffer.from(events)).lastInsertRowid),
  )
  for (const [index, { words }] of pages.entries()) {
    if (words === undefined) database.run('INSERT INTO pages_without_words VALUES (?)', ids[index])
    else database.run('INSERT INTO words (rowid, text) VALUES (?, ?)', ids[index], words)
  }
  return ids
}

/** Gives false, and keeps nothing, if another process has stored a reading since this one began. */
function commit(database: CatalogDatabase, { job, version, oldPages, newPages }: Pending, done: Done): boolean {
  const { key, transcript } = job
  const lastRecordAt = (agents[job.agent].holdsTranscriptOpen && done.lastRecordAt) || 0
  const updatedAt = Math.max(transcript.updatedAt, lastRecordAt <= Date.now() ? lastRecordAt : 0)
  const { changes } = database.run(
    `UPDATE transcripts SET id = ?, parent = ?, stamp = ?, version = version + 1, updated_at = ?, bytes = ?, error = NULL,
       summary = ? WHERE key = ? AND version = ?`,
    ...[done.id, done.parent, transcript.stamp, updatedAt, transcript.bytes, done.summary, key, version],
  )
  if (changes === 0) {
    removePages(database, newPages)
    return false
  }
  const pages = [...oldPages.slice(0, done.kept), ...newPages]
  const values = [key, JSON.stringify(pages), done.touched, JSON.stringify(transcript), done.cursor]
  database.run('INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?, ?)', ...values)
  removeOtherPages(database, key, pages)
  return true
}

function fail(database: CatalogDatabase, { job, version, newPages }: Pending, { message, lasting }: Failed): void {
  removePages(database, newPages)
  const stamp = lasting ? job.transcript.stamp : ''
  const sql = 'UPDATE transcripts SET error = ?, stamp = ? WHERE key = ? AND version = ?'
  // The next read starts afresh, in case what was stored is the cause.
  if (database.run(sql, message, stamp, job.key, version).changes > 0)
    database.run('UPDATE readings SET cursor = NULL WHERE key = ?', job.key)
}

/** Reads what is new in these transcripts: the latest first, and in threads if there is much. */
export async function update(
  database: CatalogDatabase,
  machine: Machine,
  stale: Found[],
  options: UpdateOptions,
): Promise<Updated> {
  const { withWords, staysFree, signal, onRead } = options
  const all = database.write(() => stale.map((found) => prepare(database, found, withWords)))
  const { generation } = database
  const giant = ({ bytes }: Pending): number => (bytes > giantBytes ? 1 / bytes : 0)
  all.sort((a, b) => giant(a) - giant(b) || b.job.transcript.updatedAt - a.job.transcript.updatedAt)
  const byKey = new Map(all.map((pending) => [pending.job.key, pending]))
  const updated: Updated = { bytesRead: 0, changed: [], overtaken: false }

  function finish(report: Done | Failed): void {
    const pending = byKey.get(report.key) as Pending
    byKey.delete(report.key)
    if (report.type === 'failed') fail(database, pending, report)
    else {
      if (!commit(database, pending, report)) updated.overtaken = true
      updated.bytesRead += report.bytesRead
      updated.changed.push(report.parent ?? report.id)
    }
  }

  function write(reports: Report[]): void {
    if (database.generation !== generation)
      throw new Refusal('catalog-replaced', 'The index was rebuilt while it was being written. Try again.')
    const before = updated.changed.length
    const pages = reports.filter((report) => report.type === 'page')
    database.write(() => {
      for (const [index, id] of addPages(database, pages).entries())
        byKey.get((pages[index] as Page).key)?.newPages.push(id)
      for (const report of reports) if (report.type !== 'page') finish(report)
    })
    onRead?.(updated.changed.slice(before), all.length - byKey.size, all.length)
  }

  let digest: Digest | undefined
  const jobs = all.map(({ job }) => job)
  const unread = all.reduce((total, { bytes }) => total + bytes, 0)
  if (unread > threadBytes && (staysFree || all.length > 1)) {
    await (await import('./pool.ts')).runInThreads(machine, jobs, write, signal)
  } else {
    const batcher = new Batcher(write)
    for (const job of jobs) {
      signal?.throwIfAborted()
      digest = await runJob(machine, job, (report) => batcher.add(report))
    }
    batcher.send()
  }
  const lastPage = all.at(-1)?.newPages.at(-1)
  if (digest && lastPage) database.lastRead = { lastPage, digest }
  return updated
}

/** Adds to the search index the pages that were read for a brief alone. */
export function addMissingWords(database: CatalogDatabase): void {
  for (let added = 1; added > 0; ) {
    added = database.write(() => {
      const pages = database.all<{ id: number }>('SELECT id FROM pages_without_words LIMIT 100')
      for (const { id } of pages) {
        database.run(
          'INSERT INTO words (rowid, text) VALUES (?, ?)',
          id,
          wordsOf(JSON.parse(pageOf(database, id).events)),
        )
      }
      for (const { id } of pages) database.run('DELETE FROM pages_without_words WHERE id = ?', id)
      return pages.length
    })
  }
}
