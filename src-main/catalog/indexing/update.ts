import { agents } from '../../agents/index.ts'
import type { Digest } from '../../record/digest.ts'
import { Refusal } from '../../system/errors.ts'
import type { Machine } from '../../system/machine.ts'
import { indexFacts } from '../search/facts.ts'
import type { CatalogDatabase } from '../tables/database.ts'
import {
  addPages,
  type EventPage,
  readCursor,
  readPage,
  readPageIds,
  removeOtherPages,
  removePages,
  writeReading,
} from '../tables/pages.ts'
import type { FoundTranscript } from '../tables/transcripts.ts'
import { ensureRow, markFailed, markRead } from '../tables/transcripts.ts'
import { Batcher, type Done, type Failed, type IndexJob, type Report, runJob } from './job.ts'

/** With less than this to read, starting threads costs more than it saves. */
const threadBytes = 16e6
/** Transcripts above this are read last, so that they hold up no others. */
const giantBytes = 32e6

export interface UpdateOptions {
  withWords: boolean
  /** Set if this thread must stay responsive. Then even a single long transcript is read in a worker thread. */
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
  job: IndexJob
  version: number
  oldPages: number[]
  newPages: number[]
  bytes: number
}

function prepare(database: CatalogDatabase, found: FoundTranscript, options: UpdateOptions): Pending {
  const { agent, transcript } = found
  const { key, version, bytes } = ensureRow(database, found)
  const { withWords } = options
  const cursor = readCursor(database, key)
  const oldPages = cursor ? readPageIds(database, key) : []
  const pages = oldPages.map((page) => readPage(database, page).events)
  // Parsing here detects a damaged page as the catalog's fault. In the job it would be blamed on the transcript.
  JSON.parse(pages.at(-1) ?? '[]')
  const grown = cursor && transcript.bytes > bytes ? transcript.bytes - bytes : transcript.bytes
  return {
    job: { key, agent, transcript, cursor, pages, withWords },
    version,
    oldPages,
    newPages: [],
    bytes: grown,
  }
}

/** Returns false, and keeps nothing, if another process has stored a reading since this one began. */
function commit(database: CatalogDatabase, { job, version, oldPages, newPages }: Pending, done: Done): boolean {
  const { key, transcript } = job
  const lastRecordAt = (agents[job.agent].holdsTranscriptOpen && done.lastRecordAt) || 0
  const updatedAt = Math.max(transcript.updatedAt, lastRecordAt <= Date.now() ? lastRecordAt : 0)
  const [{ id, parent, summary, touched, cursor }, { stamp, bytes }] = [done, transcript]
  if (!markRead(database, { key, version, id, parent, summary, stamp, bytes, updatedAt })) {
    removePages(database, newPages)
    return false
  }
  const pages = [...oldPages.slice(0, done.kept), ...newPages]
  writeReading(database, key, { pages, touched, transcript, cursor })
  removeOtherPages(database, key, pages)
  return true
}

function fail(database: CatalogDatabase, { job, version, newPages }: Pending, { message, lasting }: Failed): void {
  removePages(database, newPages)
  markFailed(database, { key: job.key, version, error: message, stamp: lasting ? job.transcript.stamp : '' })
}

/** Reads what is new in these transcripts: the latest first, and in threads if there is much. */
export async function update(
  database: CatalogDatabase,
  machine: Machine,
  stale: FoundTranscript[],
  options: UpdateOptions,
): Promise<Updated> {
  const { staysFree, signal, onRead } = options
  const all = database.write(() => stale.map((found) => prepare(database, found, options)))
  const { generation } = database
  const giant = ({ bytes }: Pending): number => (bytes > giantBytes ? 1 / bytes : 0)
  all.sort((a, b) => giant(a) - giant(b) || b.job.transcript.updatedAt - a.job.transcript.updatedAt)
  const byKey = new Map(all.map((pending) => [pending.job.key, pending]))
  const updated: Updated = { bytesRead: 0, changed: [], overtaken: false }
  const stored: Done[] = []

  function finish(report: Done | Failed): void {
    const pending = byKey.get(report.key) as Pending
    byKey.delete(report.key)
    if (report.type === 'failed') fail(database, pending, report)
    else {
      if (commit(database, pending, report)) stored.push(report)
      else updated.overtaken = true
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
        byKey.get((pages[index] as EventPage).key)?.newPages.push(id)
      for (const report of reports) if (report.type !== 'page') finish(report)
      for (const done of stored.splice(0)) indexFacts(database, done)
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
