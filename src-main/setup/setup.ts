import { readFileSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Profile } from '../agents/profiles.ts'
import { Chunks } from '../chunks/chunks.ts'
import { fingerprintOf, refuseIfChanged } from '../journal/consent.ts'
import { listEntries, readEdits } from '../journal/entries.ts'
import { type FileChange, removeIfEmpty } from '../journal/files.ts'
import { withJournal } from '../journal/journal.ts'
import type { Store } from '../store/store.ts'
import { decodeText } from '../system/encoding.ts'
import { codeOf, messageOf, Refusal } from '../system/errors.ts'
import { pathWithin, realPath, stampFile, unlessMissing, writeFileAtomic } from '../system/files.ts'
import { dataFolder, homeFolder, type Machine } from '../system/machine.ts'
import { shortId } from '../team/ids.ts'
import { listParts, type Offers, type Part } from './parts.ts'

/** One file that set-up, or its undo, changes. `before` and `after` are undefined where there is no file. */
export interface SetupChange {
  part: Part
  before: Buffer | undefined
  after: Buffer | undefined
  /** Where the file really lies, if it or a folder above it is a link, as into the person's dotfiles. */
  linkedTo?: string
  /** Folders that set-up made, which go with the file if they are empty. */
  folders?: string[]
}

/** How a file stood before Baton first changed it, and the folders that were made for it. */
interface Original {
  bytes: Buffer | undefined
  folders: string[]
}

const readBytes = (file: string): Buffer | undefined => unlessMissing(() => readFileSync(file))
const textOf = (bytes: Buffer | undefined): string => (bytes ? decodeText(bytes) : '')

/**
 * Finds how a file was before set-up first changed it. In the journal, that change has the file's own name as its role.
 */
function findOriginal(store: Store, file: string): Original | undefined {
  for (const { id } of store.isNew ? [] : listEntries(store, 'setup')) {
    const { files, folders } = readEdits(store, id)
    const before = files.find(({ role }) => role === file)?.before
    if (before === undefined) continue
    try {
      return { bytes: before ? new Chunks(store.machine).readAll(before.chunks) : undefined, folders }
    } catch (error) {
      // Undo can still remove Baton's entries without the original. That is only needed to restore the exact bytes.
      if (!(error instanceof Refusal)) throw error
    }
  }
  return undefined
}

function addition(part: Part): SetupChange[] {
  const before = readBytes(part.file)
  const text = part.add(textOf(before))
  return text === textOf(before) ? [] : [{ part, before, after: Buffer.from(text) }]
}

function removal(part: Part, original: Original | undefined): SetupChange[] {
  const before = readBytes(part.file)
  const text = part.remove(textOf(before))
  if (text === textOf(before)) return []
  const untouched = (original || text === '') && part.same(text, textOf(original?.bytes))
  return [{ part, before, after: untouched ? original?.bytes : Buffer.from(text), folders: original?.folders }]
}

/** Where a linked file really is. A link in the home folder's own path does not count. */
function findLinkTarget(machine: Machine, file: string): string | undefined {
  const inner = pathWithin(homeFolder(machine), file)
  const target = realPath(file)
  return target === (inner === undefined ? file : join(realPath(homeFolder(machine)), inner)) ? undefined : target
}

/** Adding, with the offers that the person took, or the undo of everything. */
export type SetupAction = Offers | 'undo'

/** Reads everything and writes nothing. Refuses if any file does not parse. */
export async function planSetup(store: Store, profiles: Profile[], action: SetupAction): Promise<SetupChange[]> {
  const undo = action === 'undo'
  const offers = undo ? { allowTools: true, statusLine: true } : action
  const all = (await Promise.all(profiles.map((profile) => listParts(store.machine, profile, offers)))).flat()
  // Profiles may link to one settings file, which is then changed once.
  const parts = all.filter((part) => part === all.find(({ file }) => realPath(file) === realPath(part.file)))
  return parts
    .flatMap((part) => (undo ? removal(part, findOriginal(store, part.file)) : addition(part)))
    .map((change) => ({ ...change, linkedTo: findLinkTarget(store.machine, change.part.file) }))
}

/** It leaves out the files' other content, since agents rewrite their own settings at any time. */
export const fingerprintSetup = (changes: SetupChange[]): string =>
  fingerprintOf(
    changes.map(({ part, before, after }) => [realPath(part.file), part.detail, Boolean(before), Boolean(after)]),
  )

/** Through any link, as into a repository of dotfiles, and with the mode that the file has. */
function buildFileChange({ part, before, after }: SetupChange): FileChange {
  const target = realPath(part.file)
  return {
    root: dirname(target),
    path: basename(target),
    content: after && (() => [after]),
    permissions: unlessMissing(() => statSync(target).mode & 0o777),
    role: part.remove(textOf(before)) === textOf(before) ? part.file : undefined,
  }
}

/** Plain copies, for a person who wants to look. Returns their folder, if any were needed. */
function backUpFiles(machine: Machine, changes: SetupChange[], undo: boolean): string | null {
  const stamp = new Date(machine.now()).toISOString().replaceAll(':', '-')
  const folder = join(dataFolder(machine), 'setup', 'backups', stamp + (undo ? '-undo' : ''))
  for (const { part, before } of changes)
    if (before) writeFileAtomic(join(folder, part.profile, basename(part.file)), before)
  return changes.some(({ before }) => before) ? folder : null
}

/** Plans afresh, then changes all of the files or none. With a fingerprint, only if that is still the plan. */
export function applySetup(
  store: Store,
  profiles: Profile[],
  action: SetupAction,
  fingerprint?: string,
): Promise<{ changes: SetupChange[]; backups: string | null }> {
  return withJournal(store, async (journal) => {
    for (const entry of listEntries(store, 'setup')) if (entry.state === 'started') await journal.recover(entry)
    const changes = await planSetup(store, profiles, action)
    const files = changes
      .map(buildFileChange)
      .map((file) => ({ ...file, stamp: stampFile(join(file.root, file.path)) }))
    refuseIfChanged(fingerprint, fingerprintSetup(changes))
    if (changes.length === 0) return { changes, backups: null }
    const backups = backUpFiles(store.machine, changes, action === 'undo')
    await journal.apply({ id: shortId(8), kind: 'setup', session: null, about: {} }, { files }).catch((cause) => {
      if (codeOf(cause) === 'changed') throw cause
      throw new Refusal('unwritable-settings', `Nothing was changed: cannot write the settings (${messageOf(cause)}).`)
    })
    const emptied = changes.flatMap(({ after, folders = [] }) => (after ? [] : folders))
    for (const folder of emptied.sort((a, b) => b.length - a.length)) removeIfEmpty(folder)
    return { changes, backups }
  })
}
