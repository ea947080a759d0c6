import { hash } from 'node:crypto'
import type { Bytes } from '../system/streams.ts'
import { type JsonRecord, parseRecord, recoverRecords } from './damaged-line.ts'
import { holdsMovedNotice } from './envelope.ts'
import type { InstallFinding, Move, StoppedTranscript } from './installer.ts'
import { maxLineBytes } from './lines.ts'

/** `raw` is the line with its newline, where it held just this record. */
export interface RecordLine {
  record: JsonRecord
  raw?: Buffer
}

const newline = Buffer.from('\n')

/** The records of JSON lines, in batches. What cannot be read as a record is left out, since it cannot be vetted. */
export async function* readRecordLines(
  bytes: Bytes,
  findings = new Set<InstallFinding>(),
): AsyncGenerator<RecordLine[]> {
  let held: Buffer[] = []
  let heldBytes = 0

  function take(end: Buffer): RecordLine[] {
    const tooLong = heldBytes + end.length > maxLineBytes + 1
    const raw = heldBytes > 0 && !tooLong ? Buffer.concat([...held, end]) : end
    held = []
    heldBytes = 0
    const record = tooLong ? undefined : parseRecord(raw.toString('utf8'))
    if (record) return [{ record, raw }]
    const { records, damaged } = tooLong ? { records: [], damaged: true } : recoverRecords(raw.subarray(0, -1))
    if (damaged) findings.add('damaged-lines')
    return records.map((recovered) => ({ record: recovered }))
  }

  for await (const piece of bytes) {
    const chunk = Buffer.from(piece.buffer, piece.byteOffset, piece.length)
    const lines: RecordLine[] = []
    let start = 0
    for (let end = chunk.indexOf(0x0a); end >= 0; end = chunk.indexOf(0x0a, start)) {
      for (const line of take(chunk.subarray(start, end + 1))) lines.push(line)
      start = end + 1
    }
    heldBytes += chunk.length - start
    if (heldBytes > maxLineBytes) held = []
    else if (start < chunk.length) held.push(chunk.subarray(start))
    yield lines
  }
  if (heldBytes > 0) yield take(newline)
}

/** Replaces text in whole lines, without parsing them. An unfinished last line is left out. */
export async function* replaceInLines(bytes: Bytes, pairs: [before: string, after: string][]): AsyncGenerator<Buffer> {
  function replace(lines: Buffer, [before, after]: [string, string]): Buffer {
    const [old, next] = [Buffer.from(before), Buffer.from(after)]
    const pieces: Buffer[] = []
    let start = 0
    for (let at = lines.indexOf(old); at >= 0; at = lines.indexOf(old, start)) {
      pieces.push(lines.subarray(start, at), next)
      start = at + old.length
    }
    return start === 0 ? lines : Buffer.concat([...pieces, lines.subarray(start)])
  }
  let held: Uint8Array[] = []
  for await (const piece of bytes) {
    const end = piece.lastIndexOf(0x0a) + 1
    if (end > 0) yield pairs.reduce(replace, Buffer.concat([...held, piece.subarray(0, end)]))
    held = end > 0 ? [piece.subarray(end)] : [...held, piece]
  }
  const rest = Buffer.concat(held)
  if (parseRecord(rest.toString())) yield pairs.reduce(replace, Buffer.concat([rest, newline]))
}

export async function findLastRecord(
  { lastLines, read }: StoppedTranscript,
  fits: (record: JsonRecord) => boolean = () => true,
): Promise<JsonRecord | undefined> {
  async function findIn(bytes: Bytes): Promise<JsonRecord | undefined> {
    let last: JsonRecord | undefined
    for await (const lines of readRecordLines(bytes))
      last = lines.findLast(({ record }) => fits(record))?.record ?? last
    return last
  }
  return (await findIn([lastLines])) ?? findIn(read())
}

export const serializeRecord = (record: JsonRecord): Buffer => Buffer.from(`${JSON.stringify(record)}\n`)

/** The value if it is a JSON object, else an empty one. */
export const objectOf = (value: unknown): JsonRecord =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as JsonRecord) : {}

/** Empty for Baton's notice of a move, which is not new work and must not set two copies apart. */
export const fingerprint = (text: string): string => (holdsMovedNotice(text) ? '' : hash('sha1', text, 'base64'))

/**
 * A record as JSON, in which each field that names a path in the old folder names it in the new. It serves agents that
 * know one folder for a whole session. Text, commands and output stay as they are.
 */
export function movedJson(record: unknown, { from, to }: Move): string {
  const separator = to.cwd.startsWith('/') ? '/' : '\\'
  return JSON.stringify(record, (name, value) => {
    if (typeof value !== 'string' || !/^(file|workdir|directory)$|path$/i.test(name)) return value
    const rest = value.slice(from.cwd.length)
    return value.startsWith(from.cwd) && /^([\\/]|$)/.test(rest) ? to.cwd + rest.replace(/[\\/]/g, separator) : value
  })
}
