import { existsSync, readFileSync, rmdirSync, rmSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Profile } from '../agents/profiles.ts'
import { messageOf, Refusal } from '../system/errors.ts'
import { decodeText, realPath, unlessMissing, writeFileAtomic } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { type Part, partsOf } from './parts.ts'

/** One file that set-up, or its undo, changes. `before` and `after` are undefined where there is no file. */
export interface Change {
  part: Part
  before: Buffer | undefined
  after: Buffer | undefined
}

/** How each file stood before Baton first changed it: its backup, or else the topmost path that did not exist. */
interface Ledger {
  version: 1
  files: Record<string, { backup?: string; created?: string }>
}

const folderOf = (machine: Machine): string => join(dataFolder(machine), 'setup')
const ledgerFile = (machine: Machine): string => join(folderOf(machine), 'ledger.json')
const bytesOf = (file: string): Buffer | undefined => unlessMissing(() => readFileSync(file))
const textOf = (bytes: Buffer | undefined): string => (bytes ? decodeText(bytes) : '')
export const readText = (file: string): string => textOf(bytesOf(file))

function readLedger(machine: Machine): Ledger {
  try {
    const { files } = JSON.parse(readText(ledgerFile(machine)))
    return { version: 1, files: { ...files } }
  } catch {
    // Undo finds Baton's entries in the files themselves. The ledger only lets it give back the very same bytes.
    return { version: 1, files: {} }
  }
}

function addition(part: Part): Change[] {
  const before = bytesOf(part.file)
  const text = part.add(textOf(before))
  return text === textOf(before) ? [] : [{ part, before, after: Buffer.from(text) }]
}

function removal(part: Part, { files }: Ledger): Change[] {
  const before = bytesOf(part.file)
  const text = part.remove(textOf(before))
  if (text === textOf(before)) return []
  const { backup, created } = files[part.file] ?? {}
  const original = backup ? bytesOf(backup) : undefined
  const untouched = (original || created || text === '') && part.same(text, textOf(original))
  return [{ part, before, after: untouched ? original : Buffer.from(text) }]
}

/** Reads everything and writes nothing. Refuses if any file does not parse. */
export async function planSetup(machine: Machine, profiles: Profile[], undo = false): Promise<Change[]> {
  const all = (await Promise.all(profiles.map((profile) => partsOf(machine, profile)))).flat()
  // Profiles may link to one settings file, which is then changed once.
  const parts = all.filter((part) => part === all.find(({ file }) => realPath(file) === realPath(part.file)))
  const ledger = readLedger(machine)
  return parts.flatMap((part) => (undo ? removal(part, ledger) : addition(part)))
}

/** Through any link, as into a repository of dotfiles, and with the mode that the file has. */
function put(file: string, content: Buffer | undefined): void {
  const target = realPath(file)
  const mode = unlessMissing(() => statSync(target).mode & 0o777)
  if (content) writeFileAtomic(target, content, mode)
  else rmSync(target, { force: true })
}

function topmostMissing(path: string): string {
  return existsSync(dirname(path)) ? path : topmostMissing(dirname(path))
}

function removeEmptyFolders(file: string, top: string): void {
  try {
    for (let folder = dirname(file); folder.length >= top.length; folder = dirname(folder)) rmdirSync(folder)
  } catch {
    // The first folder that holds something stays, with those above it.
  }
}

function putAll(changes: Change[]): void {
  for (const [index, { part, after }] of changes.entries()) {
    try {
      put(part.file, after)
    } catch (cause) {
      for (const done of changes.slice(0, index)) put(done.part.file, done.before)
      throw new Refusal('unwritable-settings', `Nothing was changed: cannot write ${part.file} (${messageOf(cause)}).`)
    }
  }
}

/** Backs each file up, then changes them all or none. Gives the folder of the backups, if any were needed. */
export function applySetup(machine: Machine, changes: Change[], undo = false): string | null {
  const stamp = new Date(machine.now()).toISOString().replaceAll(':', '-')
  const backups = join(folderOf(machine), 'backups', stamp + (undo ? '-undo' : ''))
  const ledger = readLedger(machine)
  for (const { part, before } of changes) {
    const backup = join(backups, part.profile, basename(part.file))
    if (before) writeFileAtomic(backup, before)
    // An upgrade of Baton's entries leaves the original as it was recorded.
    if (undo || part.remove(textOf(before)) !== textOf(before)) continue
    ledger.files[part.file] = before ? { backup } : { created: topmostMissing(part.file) }
  }
  writeFileAtomic(ledgerFile(machine), JSON.stringify(ledger))
  putAll(changes)
  for (const { part, after } of changes) {
    const created = ledger.files[part.file]?.created
    if (!after && created) removeEmptyFolders(part.file, created)
  }
  return changes.some(({ before }) => before) ? backups : null
}
