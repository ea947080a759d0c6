import { dirname, join } from 'node:path'
import { type Chunks, withChunks } from '../chunks/chunks.ts'
import { withLock } from '../store/lock.ts'
import type { Store } from '../store/store.ts'
import { eachAtOnce } from '../system/at-once.ts'
import { messageOf, Refusal } from '../system/errors.ts'
import { stampFile } from '../system/files.ts'
import { dataFolder } from '../system/machine.ts'
import { addWorktree, type CheckoutChange, commitCheckout, stageCheckout } from './checkouts.ts'
import {
  addEntry,
  chunksOfEdits,
  type Edits,
  expireEntries,
  type JournalEntry,
  listStartedEntries,
  listUndoableEntries,
  markDone,
  markUndone,
  type NewEntry,
  readEdits,
  removeEntry,
  saveEdits,
  undoDays,
} from './entries.ts'
import { commitFile, compareFile, type FileChange, type FileEdit, fileOf, missingFolders, stageFile } from './files.ts'
import { clearStaged, revert, type UndoneEntry } from './revert.ts'
import { compareRows, type RowsChange, type RowsEdit, stageRows } from './rows.ts'

/** Files change in the order given. */
export interface Changes {
  files: FileChange[]
  checkouts?: CheckoutChange[]
  /** Written last. */
  rows?: RowsChange
  /** Folders that stay even if this empties them. */
  keep?: string[]
}

export interface ApplyHooks {
  /** Runs when all is staged and nothing has changed yet. It may throw to stop. */
  beforeCommit?(): unknown
  /** Runs in the transaction that marks the entry as done, and may add to its `about`. */
  finish?(): void
}

export interface UndoHooks {
  /** Whether what the file holds now is safe elsewhere, so that it goes back even if it has changed. */
  isSaved?(edit: Pick<FileEdit, 'role'>): boolean
  /** Runs in the transaction that marks the entry as undone. */
  finish?(): void
}

const placesOf = ({ session }: JournalEntry, { files, checkouts }: Edits): string[] => [
  ...(session ? [session] : []),
  ...files.map(fileOf),
  ...checkouts.flatMap(({ root, worktree }) => (worktree ? [root, worktree.of] : root)),
]

/** The one way in which Baton changes a person's files. One process has it at a time: see `withJournal`. */
export class Journal {
  readonly #store: Store
  readonly #chunks: Chunks

  constructor(store: Store, chunks: Chunks) {
    this.#store = store
    this.#chunks = chunks
  }

  /** All or nothing: a failure takes back what was done, and `recover` does that after a kill. */
  async apply<About>(head: NewEntry<About>, changes: Changes, hooks: ApplyHooks = {}): Promise<JournalEntry<About>> {
    const store = this.#store
    const stamps = changes.files.map((file) => file.stamp ?? stampFile(fileOf(file)))
    const edits = plannedEdits(head.id, changes)
    const entry = addEntry(store, head, edits)
    try {
      await this.#stage(changes, edits)
      const rows = changes.rows && (await stageRows(this.#chunks, changes.rows))
      edits.rows = rows?.edit
      await hooks.beforeCommit?.()
      const isNew = ({ root }: FileChange): boolean => edits.checkouts.some((one) => one.worktree && one.root === root)
      const moved = changes.files.find((file, at) => !isNew(file) && stampFile(fileOf(file)) !== stamps[at])
      if (moved) throw new Refusal('changed', `${fileOf(moved)} changed since the preview. Nothing was changed.`)
      saveEdits(store, entry, edits)
      await this.#commit(changes, edits)
      rows?.commit()
      store.write(() => {
        hooks.finish?.()
        markDone(store, entry)
      })
      return { ...entry, state: 'done' }
    } catch (error) {
      // If the rollback fails too, the entry stays for `recover` or an undo. The original error is the one to report.
      await this.#rollBack(entry, readEdits(store, entry.id)).catch(() => {})
      throw error
    }
  }

  async #stage({ files, checkouts = [] }: Changes, edits: Edits): Promise<void> {
    const { machine } = this.#store
    for (const checkout of checkouts) await addWorktree(machine, checkout)
    const stage = ([at, file]: [number, FileChange]) => stageFile(this.#chunks, file, edits.files[at] as FileEdit)
    // A working tree's files are many and small, and each waits for the disk. A session's can be huge.
    const { tree = [], other = [] } = Object.groupBy(files.entries(), ([, { mode }]) => (mode ? 'tree' : 'other'))
    await eachAtOnce(tree, stage)
    for (const each of other) await stage(each)
    for (const [at, checkout] of checkouts.entries()) {
      edits.checkouts[at] = await stageCheckout(machine, this.#chunks, checkout)
    }
  }

  async #commit({ files, checkouts = [], keep = [] }: Changes, edits: Edits): Promise<void> {
    for (const [at, file] of files.entries()) commitFile(file, edits.files[at] as FileEdit, keep)
    for (const checkout of checkouts) await commitCheckout(this.#store.machine, checkout)
  }

  async #rollBack({ id }: JournalEntry, edits: Edits): Promise<void> {
    await revert(this.#store.machine, this.#chunks, id, edits)
    removeEntry(this.#store, id)
  }

  /** The entry's files that something else has written since. */
  async changedFiles({ id }: JournalEntry): Promise<FileEdit[]> {
    const changed: FileEdit[] = []
    for (const edit of readEdits(this.#store, id).files) {
      if ((await compareFile(this.#chunks, edit)) === 'changed') changed.push(edit)
    }
    return changed
  }

  /** The entry's session in a database, if that has gone on since. */
  async changedRows({ id }: JournalEntry): Promise<RowsEdit | undefined> {
    const { rows } = readEdits(this.#store, id)
    return rows && (await compareRows(rows)) === 'changed' ? rows : undefined
  }

  /**
   * Rolls back a change that a killed process left half done, so that it can be made again. It is kept if the person
   * has worked on top of it.
   */
  async recover(entry: JournalEntry, builtOn: (changed: FileEdit) => boolean = () => true): Promise<void> {
    if ((await this.changedFiles(entry)).some(builtOn) || (await this.changedRows(entry))) markDone(this.#store, entry)
    else await this.#rollBack(entry, readEdits(this.#store, entry.id))
  }

  /** Throws unless the entry can be undone now. Changes to one file, checkout or session go back newest first. */
  checkUndo(entry: JournalEntry): void {
    const store = this.#store
    const nameOf = ({ kind, id, position }: JournalEntry): string =>
      kind === 'sidebar' ? `sidebar change ${position}` : `${kind} ${id}`
    if (entry.state === 'undone') throw new Refusal('undone', `The ${nameOf(entry)} is undone already.`)
    if (entry.expired) {
      const why = `what it replaced is kept for ${undoDays} days, or until its session is forgotten`
      throw new Refusal('expired', `The ${nameOf(entry)} can no longer be undone: ${why}. Nothing was changed.`)
    }
    const places = new Set(placesOf(entry, readEdits(store, entry.id)))
    const later = listUndoableEntries(store, entry.position).find((other) =>
      placesOf(other, readEdits(store, other.id)).some((place) => places.has(place)),
    )
    if (later) throw new Refusal('superseded', `The later ${nameOf(later)} builds on it. Undo that one first.`)
  }

  async undo(entry: JournalEntry, { isSaved, finish }: UndoHooks = {}): Promise<UndoneEntry> {
    const store = this.#store
    this.checkUndo(entry)
    const edits = readEdits(store, entry.id)
    const fault = faultInCopies(this.#chunks, edits)
    if (fault) throw new Refusal('damaged-undo', `This cannot be undone, and nothing was changed. ${fault}`)
    const undone = await revert(store.machine, this.#chunks, entry.id, edits, isSaved)
    store.write(() => {
      finish?.()
      markUndone(store, entry.id)
    })
    return undone
  }
}

/** New content waits in the nearest folder that exists, which is on the same disk. */
function plannedEdits(id: string, { files, checkouts = [] }: Changes): Edits {
  const made = new Set(checkouts.flatMap(({ root, worktree }) => (worktree ? root : [])))
  const missing = files.map((file) => (made.has(file.root) ? [] : missingFolders(file)))
  return {
    files: files.map(({ root, path, role }, at) => {
      const folder = made.has(root) ? root : dirname(missing[at]?.[0] ?? join(root, path))
      return { root, path, role, staged: join(folder, `.baton-${id}-${at}.tmp`) }
    }),
    folders: [...new Set(missing.filter((_, at) => files[at]?.content).flat())],
    checkouts: checkouts.map((checkout) => ({ ...checkout, staged: false, index: [], objects: [] })),
  }
}

function faultInCopies(chunks: Chunks, edits: Edits): string | undefined {
  try {
    for (const chunk of chunksOfEdits(edits)) chunks.readPacked(chunk)
    return undefined
  } catch (error) {
    if (error instanceof Refusal) return messageOf(error).replace('a checkpoint', 'what it replaced')
    throw error
  }
}

/**
 * Runs `work` with the journal locked. Any entry that is still `started` then belongs to a dead process. Calls must not
 * nest.
 */
export function withJournal<T>(store: Store, work: (journal: Journal) => Promise<T>, signal?: AbortSignal): Promise<T> {
  const locked = (chunks: Chunks): Promise<T> => {
    for (const { id } of listStartedEntries(store)) clearStaged(readEdits(store, id))
    expireEntries(store)
    return work(new Journal(store, chunks))
  }
  const lock = join(dataFolder(store.machine), 'journal.lock')
  return withLock(lock, 'exclusive', () => withChunks(store.machine, locked), signal)
}

/** Checks that every entry that can be undone still has what it needs. Returns the faults as sentences. */
export function verifyJournal(store: Store): Promise<string[]> {
  return withChunks(store.machine, async (chunks) =>
    listUndoableEntries(store).flatMap(({ id, kind }) => {
      const fault = faultInCopies(chunks, readEdits(store, id))
      return fault ? `The ${kind} ${id} cannot be undone. ${fault}` : []
    }),
  )
}
