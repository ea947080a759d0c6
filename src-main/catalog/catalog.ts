import { rmSync } from 'node:fs'
import type { AgentId } from '../agents/agent.ts'
import type { CallEvent } from '../agents/events.ts'
import { agentIds } from '../agents/index.ts'
import type { Unreadable } from '../agents/reader.ts'
import type { Ref, SessionRecord } from '../record/record.ts'
import { cannotWrite } from '../store/read-only.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import type { Brief } from '../views/brief.ts'
import type { FileDiff } from '../views/diffs.ts'
import type { SessionEdits } from './edits.ts'
import type { Range } from './entries.ts'
import { comparePreference, type Finder, find } from './find.ts'
import { markForgotten } from './indexing/discover.ts'
import { isListed, type RefreshOptions, refresh } from './indexing/refresh.ts'
import { isKept } from './kept.ts'
import {
  buildSession,
  countSessions,
  listProjects,
  listSessions,
  type Project,
  rowFilter,
  type SessionFilter,
} from './list.ts'
import { isRunning, LivenessCheck } from './liveness.ts'
import { consultedFolder } from './outside.ts'
import { listRowsToRelocate, type Relocation, writeRelocations } from './relocations.ts'
import type { ContextPoint, Excerpt, Hit, Recorded, Session } from './session.ts'
import { CatalogDatabase, isCatalogDamage } from './tables/database.ts'
import { purgeDeletedText, readTouched } from './tables/pages.ts'
import type { TranscriptRow, UsedModel } from './tables/transcripts.ts'
import {
  findMainRow,
  findMissingIds,
  findRows,
  findSessionRows,
  getStamp,
  listChangedIds,
  listMisnamed,
  listModels,
  listRowsSince,
  listRowsWithSameModel,
  listSubagentRows,
  listUnreadable,
  removeTranscript,
  summaryIn,
} from './tables/transcripts.ts'

export interface Refreshed {
  sessions: number
  bytesRead: number
  /** The ids of sessions that are new, changed or gone. */
  changed: string[]
}

export interface SearchOptions extends Omit<SessionFilter, 'running'> {
  session?: Session
  exact?: boolean
  titles?: boolean
  until?: number
}

export interface Indexing {
  label: string
  done: number
  total: number
}

/**
 * Every session on the machine. Synchronous methods answer from the last refresh, but with each session's present
 * status.
 */
export class Catalog {
  /** How far a refresh by this process has come, while one is reading. */
  indexing: Indexing | null = null
  /** Set by the window's process, which must stay responsive. Long transcripts are then read in a worker thread. */
  staysFree = false
  /** True while a watcher keeps the catalog up to date, so that callers need not refresh it. */
  isWatched = false
  /** Hears of the sessions that any refresh reads or that are forgotten, whoever asked for it. */
  onChange: ((sessions: string[]) => void) | undefined
  readonly #machine: Machine
  readonly #database: CatalogDatabase
  #closing = new AbortController()
  #refreshing: Promise<unknown> = Promise.resolve()
  #lastEdits: { of: string; edits: SessionEdits } | undefined

  constructor(machine: Machine) {
    this.#machine = machine
    this.#database = new CatalogDatabase(machine)
  }

  /** Reads whatever is new in every store. Calls take turns. */
  refresh(options: RefreshOptions & { progress?(indexing: Indexing): void } = {}): Promise<Refreshed> {
    const signal = AbortSignal.any([this.#closing.signal, ...(options.signal ? [options.signal] : [])])
    const onRead = (changed: string[], done: number, total: number): void => {
      this.indexing = done < total ? { label: 'Reading sessions', done, total } : null
      if (this.indexing) options.progress?.(this.indexing)
      options.onRead?.(changed, done, total)
      if (this.indexing) this.onChange?.(changed)
    }
    const run = async (): Promise<Refreshed> => {
      signal.throwIfAborted()
      const outcome = await refresh(this.#database, this.#machine, {
        ...options,
        staysFree: this.staysFree,
        signal,
        onRead,
      })
      if (outcome.changed.length > 0) this.onChange?.(outcome.changed)
      return { sessions: countSessions(this.#database, this.#machine), ...outcome }
    }
    const result = this.#refreshing
      .then(() => this.#withRecovery(run))
      .finally(() => {
        this.indexing = null
      })
    this.#refreshing = result.catch(() => {})
    return result
  }

  /** Running sessions first, then the latest. */
  list(filter: SessionFilter = {}): Session[] {
    return this.#withRecoverySync(() => listSessions(this.#database, this.#machine, filter))
  }

  /** The projects that have sessions, the latest first. */
  projects(hiddenFolders: string[]): Project[] {
    return this.#withRecoverySync(() => listProjects(this.#database, this.#machine, hiddenFolders))
  }

  get(id: string): Session | undefined {
    return this.getEach([id])[0]
  }

  /** Those of these sessions that it has. Each agent is asked once who is running. */
  getEach(ids: Iterable<string>): Session[] {
    const check = new LivenessCheck(this.#machine)
    return this.#withRecoverySync(() =>
      [...ids].flatMap((id) => {
        const [row] = findSessionRows(this.#database, id).sort(comparePreference)
        return row ? buildSession(this.#database, row, check) : []
      }),
    )
  }

  /** The ids of these agents' sessions that changed after this time. */
  changedSince(time: number, of: readonly AgentId[] = agentIds): string[] {
    return this.#withRecoverySync(() => listChangedIds(this.#database, time, of))
  }

  /** Whether a process holds a session, by its agent's id, whether or not the catalog has read it. */
  isOpen({ agent, id }: Pick<Session, 'agent' | 'id'>): boolean {
    return isRunning(new LivenessCheck(this.#machine).of({ agent, id, lastRecordAt: 0 }))
  }

  /** By id, unique start of an id, or path from `cwd`. It reads what is new in that session, and no other. */
  find(name: string, cwd: string): Promise<Session> {
    return this.#withRecovery(async () => {
      const row = await find(this.#finder, name, cwd)
      return buildSession(this.#database, row, new LivenessCheck(this.#machine))
    })
  }

  /** All that the session's transcripts say happened. It is built at the first call, and extended as they grow. */
  async record(session: Session): Promise<SessionRecord> {
    const { readRecord } = await import('./read-record.ts')
    return this.#withRow(session, (row) => readRecord(this.#database, row))
  }

  /** The record as it may be shown or stored. Code decides from `record`. */
  async brief(session: Session): Promise<Brief> {
    return (await import('../views/brief.ts')).briefOf(await this.record(session))
  }

  /** The main agent's last calls, with their input and output, from the transcript's end. */
  async lastCalls(session: Session): Promise<CallEvent[]> {
    const [{ replay }, { LastCallsSink }] = await Promise.all([import('./entries.ts'), import('./last-calls.ts')])
    return this.#withRow(session, async (row) => {
      const sink = new LastCallsSink()
      await replay(this.#database, this.#machine, row, sink)
      return sink.calls
    })
  }

  async context(session: Session): Promise<ContextPoint[]> {
    const { readContext } = await import('./entries.ts')
    return this.#withRow(session, (row) => this.#database.read(() => readContext(this.#database, row)))
  }

  /** The entries around a ref, with their tool input and output. */
  show(session: Session, at: string, around = 3): Promise<Excerpt> {
    return this.excerpt(session, { at, before: around, after: around, detail: true })
  }

  async excerpt(session: Session, range: Range): Promise<Excerpt> {
    const { readExcerpt } = await import('./entries.ts')
    return this.#withRow(session, (row) => readExcerpt(this.#database, this.#machine, row, range))
  }

  /** What the call at `ref` did to files, or tried to. */
  async diffs(session: Session, ref: Ref): Promise<FileDiff[]> {
    const [{ locate, storedEntries }, { SessionEdits }, { diffsOf }] = await Promise.all([
      import('./entries.ts'),
      import('./edits.ts'),
      import('../views/diffs.ts'),
    ])
    const database = this.#database
    return this.#withRow(session, async (main) => {
      const { row, at } = locate(database, main, ref)
      const [call] = database.read(() => storedEntries(database, row, at, at))
      if (call?.type !== 'call' || !call.files) return []
      const of = `${database.generation} ${main.key}`
      if (this.#lastEdits?.of !== of) this.#lastEdits = { of, edits: new SessionEdits(database, this.#machine) }
      return diffsOf(await this.#lastEdits.edits.of(row, at, call.id), session.cwd)
    })
  }

  /** Across sessions, as of the last refresh: what was said. In one session: tool input and output too. */
  async search(phrase: string, options: SearchOptions = {}): Promise<Hit[]> {
    const { session, limit = 50, exact, titles, since, until } = options
    if (phrase.trim() === '') return []
    if (session) {
      const { searchSession } = await import('./search/in-session.ts')
      return this.#withRow(session, (row) =>
        searchSession(this.#database, this.#machine, row, phrase, { limit, exact }),
      )
    }
    const { searchAll } = await import('./search/across-sessions.ts')
    const includes = rowFilter(this.#machine, options)
    return this.#withRecovery(async (again) => {
      if (again) await this.refresh()
      return this.#database.read(() =>
        searchAll(this.#database, phrase, { limit, includes, exact, titles, since, until }),
      )
    })
  }

  /** The absolute paths that each session or its subagents wrote or deleted, the latest session first. */
  edits(filter: { since: number } | { id: string }): { session: string; updatedAt: number; files: string[] }[] {
    const database = this.#database
    return this.#withRecoverySync(() => {
      const rows =
        'id' in filter
          ? findSessionRows(database, filter.id).flatMap((row) => [row, ...listSubagentRows(database, row)])
          : listRowsSince(database, filter.since)
      return rows.map((row) => ({
        session: 'id' in filter ? filter.id : (findMainRow(database, row) ?? row).id,
        updatedAt: row.updatedAt,
        files: readTouched(database, row.key),
      }))
    })
  }

  /** The models that sessions have used, the latest first. */
  models(): UsedModel[] {
    return this.#withRecoverySync(() => listModels(this.#database))
  }

  /** Of the latest sessions, the others that run this model in this app. */
  withSameModel(session: Session): Recorded[] {
    return this.#withRecoverySync(() =>
      listRowsWithSameModel(this.#database, session).map((row) => {
        const { id, agent, file } = row
        return { id, agent, file, ...summaryIn(row).session }
      }),
    )
  }

  /** Files and stores that the last refresh could not read, each with the cause. */
  unreadable(): Unreadable[] {
    return this.#withRecoverySync(() => listUnreadable(this.#database))
  }

  /** Those of these sessions that are in no store and not consulted, as of the last reading. */
  lacking(ids: string[]): Set<string> {
    if (ids.length === 0) return new Set()
    return new Set(this.#withRecoverySync(() => findMissingIds(this.#database, ids, consultedFolder(this.#machine))))
  }

  /** The transcripts that would follow a folder which moved. */
  below(move: { from: string; to: string }): ReturnType<typeof listRowsToRelocate> {
    return this.#withRecoverySync(() => listRowsToRelocate(this.#database, move))
  }

  /** Stores the folders that moved. The next refresh reads the sessions of the move that `changed` again. */
  relocate(relocations: Relocation[], changed: Relocation): void {
    this.#withRecoverySync(() => writeRelocations(this.#database, this.#machine, relocations, changed))
  }

  /** Files in a store that are named for one session and hold the records of another. */
  misnamed(): { file: string; recordedId: string }[] {
    return this.#withRecoverySync(() => listMisnamed(this.#database))
  }

  /** Erases a session from the catalog, and keeps it out until it changes. Its agent's own files are not touched. */
  forget(id: string): void {
    this.onChange?.([id])
    const database = this.#database
    this.#withRecoverySync(() => {
      const rows = findRows(database, id).flatMap((row) => [
        row,
        ...(row.summary ? listSubagentRows(database, row) : []),
      ])
      markForgotten(this.#machine, id, 0)
      for (const { key, source, updatedAt } of rows) {
        if (source === '') markForgotten(this.#machine, getStamp(database, key).foundAs, updatedAt)
        else if (isListed(this.#machine, source) && !isKept(source)) rmSync(source, { recursive: true, force: true })
      }
      if (rows.length === 0) return
      try {
        database.write(() => rows.forEach(({ key }) => void removeTranscript(database, key)))
        purgeDeletedText(database)
      } catch (error) {
        // Rewriting the index needs as much room again. Deleting it needs none.
        if (!cannotWrite(error)) throw error
        database.discard()
      }
    })
  }

  /** Stops any refresh, whose work so far is kept. */
  close(): void {
    this.#closing.abort()
    this.#closing = new AbortController()
    this.#database.close()
  }

  get #finder(): Finder {
    return { database: this.#database, machine: this.#machine, staysFree: this.staysFree }
  }

  /** Works on a session's row, which is read again if the catalog has lost it. */
  #withRow<T>({ id, agent, file }: Session, work: (row: TranscriptRow) => T | Promise<T>): Promise<T> {
    const database = this.#database
    return this.#withRecovery(async () => {
      const [row] = findRows(database, id)
        .filter((one) => one.agent === agent && one.file === file && one.summary !== null)
        .sort(comparePreference)
      if (row) return work(row)
      const again = await find(this.#finder, id, '/').catch(() => find(this.#finder, file, '/'))
      if (again.id !== id) throw new Refusal('no-session', `Session ${id} is no longer in ${file}.`)
      return work(again)
    })
  }

  /** Does the work once more on an empty catalog if this one turns out to be damaged. */
  async #withRecovery<T>(work: (again: boolean) => Promise<T>): Promise<T> {
    if (!this.indexing) this.#database.followReplacement()
    try {
      return await work(false)
    } catch (error) {
      if (isCatalogDamage(error)) this.#database.discard()
      else if (codeOf(error) !== 'catalog-replaced') throw error
      return work(true)
    }
  }

  #withRecoverySync<T>(work: () => T): T {
    try {
      return work()
    } catch (error) {
      if (!isCatalogDamage(error)) throw error
      this.#database.discard()
      return work()
    }
  }
}
