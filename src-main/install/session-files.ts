import { existsSync, lstatSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import type { Role } from '../agents/files.ts'
import type { CarriedFile, PlacedFile } from '../agents/installer.ts'
import { decodeText } from '../system/encoding.ts'
import { realPath } from '../system/files.ts'
import { sha256 } from '../system/hash.ts'
import type { Bytes } from '../system/streams.ts'
import { hashOf, readFile, streamOf } from '../system/streams.ts'

/** What an install will do to one file. Without `content`, the file goes. */
export interface SessionFileChange {
  action: 'add' | 'replace' | 'merge' | 'remove'
  role: Role
  file: string
  content?(): Bytes
  /** Where the file is a database: the session whose rows are the content. No other row changes. */
  rowsOf?: string
  /** The name of the person's own file, where this goes beside it. */
  beside?: string
  /** How the file stood when this was planned. */
  stamp?: string
}

const isFile = (path: string): boolean => lstatSync(path, { throwIfNoEntry: false })?.isFile() ?? false

/** Memory and plans are read whole, and an agent would never write one this large. */
export const maxSharedBytes = 4 * 2 ** 20

/**
 * For a folder that other sessions share. If a different file has this name, it stays and the new one is written beside
 * it.
 */
async function planCopiesBeside({ carried: { role }, file, content }: PlacedFile): Promise<SessionFileChange[]> {
  const bytes = await buffer(streamOf(content()))
  const other = file.replace(/\.md$/, `-${sha256(bytes).slice(0, 8)}.md`)
  if (!existsSync(file)) return [{ action: 'add', role, file, content }]
  if (existsSync(other) || (isFile(file) && readFileSync(file).equals(bytes))) return []
  return [{ action: 'add', role, file: other, content, beside: basename(file) }]
}

/** The index keeps every byte that it has, and gains the lines that it lacks. */
async function mergeIndex(carried: CarriedFile, file: string): Promise<SessionFileChange[]> {
  const ours = readFileSync(file)
  const linesIn = (bytes: Uint8Array): string[] => decodeText(bytes).split(/\r?\n/)
  const known = new Set(linesIn(ours).map((line) => line.trim()))
  const added = linesIn(await buffer(streamOf(carried.read()))).filter((line) => line.trim() && !known.has(line.trim()))
  if (added.length === 0) return []
  const text = decodeText(ours)
  const end = text.includes('\r\n') ? '\r\n' : '\n'
  const tail = `${text === '' || text.endsWith('\n') ? '' : end}${added.join(end)}${end}`
  const utf16 = ours[0] === 0xff || ours[0] === 0xfe
  return [
    { action: 'merge', role: 'memory', file, content: () => [utf16 ? Buffer.from(text) : ours, Buffer.from(tail)] },
  ]
}

/** Whether a name in the memory folder is a plain note, and nothing that an agent would take settings from. */
export const isMemoryNote = (name: string): boolean => /^([^./][^/]*\/)*[^./][^/]*\.md$/.test(name)

/** `index` is where this machine keeps the project's memory index. */
export async function memoryChanges(carried: CarriedFile, index: string): Promise<SessionFileChange[]> {
  if (carried.name === basename(index) && isFile(realPath(index))) return mergeIndex(carried, realPath(index))
  return planCopiesBeside({ carried, file: join(dirname(index), carried.name), content: carried.read })
}

/** `replaceable` holds the files of the copy here, where the arriving one takes its place. */
export async function planOwnChanges(placed: PlacedFile, replaceable: Set<string>): Promise<SessionFileChange[]> {
  const { carried, file, content } = placed
  const { role } = carried
  if (replaceable.has(file)) {
    const same = (await hashOf(carried.read())) === (await hashOf(readFile(file)))
    return same ? [] : [{ action: 'replace', role, file, content }]
  }
  if (role === 'plan') return planCopiesBeside(placed)
  return existsSync(file) ? [] : [{ action: 'add', role, file, content }]
}

/**
 * Agents find a session by its transcript. So the new transcript is written after its side files, and the old one is
 * removed last.
 */
export function inOrder(changes: SessionFileChange[]): SessionFileChange[] {
  const rank = ({ action, role }: SessionFileChange): number =>
    action === 'remove' ? 2 : Number(role === 'transcript')
  return changes.toSorted((a, b) => rank(a) - rank(b))
}
