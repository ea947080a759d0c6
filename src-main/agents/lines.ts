import { closeSync, fstatSync, openSync, readSync } from 'node:fs'
import { crc32 } from 'node:zlib'
import { codeOf, Refusal } from '../system/errors.ts'
import { unlessMissing } from '../system/files.ts'
import { hasMemoryFor } from '../system/memory.ts'
import { type JsonRecord, leadingRecords, parseRecord, recoverRecords } from './damaged-line.ts'
import type { Line } from './events.ts'
import { isPlain, plainChunks } from './plain-lines.ts'
import type { Sink } from './reader.ts'
import { type Skimming, shortestSkimmed, skim } from './skim.ts'

export type { JsonRecord }

export const maxTranscriptBytes = 4 * 2 ** 30
export const maxLineBytes = 64 * 2 ** 20
/** A longer line is read only if there is memory for this many copies, which parsing and indexing may make. */
const longLine = { bytes: 4 * 2 ** 20, copies: 12 }
const sampleBytes = 4096
/** One buffer serves all reads. That is safe because no read awaits while its bytes are in here. */
const readBuffer = Buffer.allocUnsafeSlow(2 ** 18)

/** How far a file of JSON lines has been read, and how to tell that it is still that file. Plain JSON. */
export interface Position {
  offset: number
  /** Damaged lines before `offset`. */
  skipped: number
  /** Absent for a file that cannot be read from the middle. */
  seen?: { inode: number; size: number; changedAt: number; sample: number }
}

export interface Lines {
  position: Position
  /** The damaged lines, including an unfinished last line, which the next read tries again. */
  skippedLines: number
  more: boolean
}

export interface LineOptions {
  /** From an earlier read, if it still `holds`. */
  from?: Position
  /** Skips the lines that start more than this many bytes before the end, in a file that allows it. */
  lastBytes?: number
  /** Reads to the end even when the sink is full, for a reader that cannot stop half way. */
  whole?: boolean
  skimming?: Skimming
}

/** `line` is absent for a file that cannot be read from the middle. */
type Take = (record: JsonRecord, line?: Line) => void

type Meter = Pick<Sink, 'bytesRead' | 'full'>

function withFile<T>(file: string, work: (descriptor: number) => T): T {
  const descriptor = openSync(file, 'r')
  try {
    return work(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

function readBytesAt(descriptor: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length)
  return bytes.subarray(0, readSync(descriptor, bytes, 0, length, offset))
}

function sampleOf(descriptor: number, offset: number): number {
  const length = Math.min(offset, sampleBytes)
  return crc32(readBytesAt(descriptor, offset - length, length), crc32(readBytesAt(descriptor, 0, length)))
}

/** Whether the file has only grown since. If not, call `sink.restart()` and read it from its start. */
export function holds(file: string, { offset, seen }: Position): boolean {
  if (!seen) return false
  return withFile(file, (descriptor) => {
    const { ino, size, ctimeMs } = fstatSync(descriptor)
    const rewritten = size === seen.size ? ctimeMs !== seen.changedAt : size < seen.size
    return ino === seen.inode && !rewritten && sampleOf(descriptor, offset) === seen.sample
  })
}

/** Cuts bytes into lines at 0x0A alone, and lines into records. */
class Splitter {
  offset: number
  skipped: number
  readonly #take: Take
  readonly #skimming: Skimming | undefined
  /** The start of a line whose end is yet to come. Past the limit, or the memory for it, it is only counted. */
  #held = Buffer.alloc(0)
  #heldBytes = 0

  constructor(take: Take, { from, skimming }: LineOptions) {
    this.#skimming = skimming
    this.offset = from?.offset ?? 0
    this.skipped = from?.skipped ?? 0
    this.#take = take
  }

  push(chunk: Buffer): void {
    let start = 0
    for (let end = chunk.indexOf(0x0a); end >= 0; end = chunk.indexOf(0x0a, start)) {
      const length = this.#heldBytes + end - start
      if (this.#heldBytes === 0) this.#line(chunk, start, end)
      else {
        this.#hold(chunk.subarray(start, end))
        if (this.#isHeld) this.#line(this.#held, 0, length)
        else this.skipped++
      }
      this.#heldBytes = 0
      this.offset += length + 1
      start = end + 1
    }
    this.#hold(chunk.subarray(start))
  }

  /** Takes what is whole of a last line without a newline. Returns whether anything is left. */
  finish(): boolean {
    const { records, length } = leadingRecords(this.#held.subarray(0, this.#isHeld ? this.#heldBytes : 0))
    for (const record of records) this.#take(record, [this.offset, length])
    this.offset += length
    return length < this.#heldBytes
  }

  get #isHeld(): boolean {
    return this.#heldBytes <= this.#held.length
  }

  #hold(bytes: Buffer): void {
    const at = this.#heldBytes
    this.#heldBytes += bytes.length
    if (this.#heldBytes > maxLineBytes || at > this.#held.length) return
    if (this.#heldBytes > this.#held.length) {
      const size = Math.min(2 * this.#heldBytes, maxLineBytes)
      if (size > longLine.bytes && !hasMemoryFor(size * longLine.copies)) return
      const larger = Buffer.allocUnsafe(size)
      this.#held.copy(larger, 0, 0, at)
      this.#held = larger
    }
    this.#held.set(bytes, at)
  }

  #line(bytes: Buffer, start: number, end: number): void {
    if (end - start === 0 || (end - start === 1 && bytes[start] === 0x0d)) return
    const skimmed =
      end - start >= shortestSkimmed && this.#skimming?.isWorthTrying()
        ? skim(bytes, start, end, this.#skimming)
        : undefined
    const record = skimmed ?? parseRecord(bytes.toString('utf8', start, end))
    const line: Line = [this.offset, end - start]
    if (record) this.#take(record, line)
    else {
      const { records, damaged } = recoverRecords(bytes.subarray(start, end))
      for (const recovered of records) this.#take(recovered, line)
      if (damaged) this.skipped++
    }
  }
}

/** Where the first line starts that lies wholly within the last bytes of a file. */
function startOfLast(descriptor: number, size: number, lastBytes: number): number {
  if (size <= lastBytes) return 0
  const newline = readBytesAt(descriptor, size - lastBytes, lastBytes).indexOf(0x0a)
  return newline < 0 ? size : size - lastBytes + newline + 1
}

function refuseSize(file: string, bytes: number): void {
  if (bytes > maxTranscriptBytes) throw new Refusal('too-large', `${file} is over 4 GB, the most that Baton reads.`)
}

function readPlain(descriptor: number, splitter: Splitter, sink: Meter, whole: boolean): Lines {
  const { ino, size, ctimeMs } = fstatSync(descriptor)
  const first = splitter.offset
  let more = false
  for (let at = first; at < size && !more; ) {
    const length = readSync(descriptor, readBuffer, 0, Math.min(readBuffer.length, size - at), at)
    if (length === 0) break
    at += length
    sink.bytesRead += length
    splitter.push(readBuffer.subarray(0, length))
    more = !whole && sink.full && at < size && splitter.offset > first
  }
  const torn = !more && splitter.finish()
  const { offset, skipped } = splitter
  const seen = { inode: ino, size, changedAt: ctimeMs, sample: sampleOf(descriptor, offset) }
  return { position: { offset, skipped, seen }, skippedLines: skipped + Number(torn), more }
}

async function readEncoded(file: string, head: Buffer, splitter: Splitter, enough?: () => boolean): Promise<Lines> {
  let cut = false
  try {
    for await (const chunk of plainChunks(file, head)) {
      splitter.push(chunk)
      refuseSize(file, splitter.offset)
      if (enough?.()) break
    }
  } catch (error) {
    if (!/^(ZSTD_|Z_)/.test(codeOf(error) ?? '')) throw error
    if (splitter.offset === 0) throw new Refusal('damaged', `${file} is a damaged Zstandard file.`, { cause: error })
    cut = true
  }
  const torn = splitter.finish() || cut
  const { offset, skipped } = splitter
  return { position: { offset, skipped }, skippedLines: skipped + Number(torn), more: false }
}

/**
 * Hands each record of a file of JSON lines to `take`, in bounded memory. It recovers the whole records of damaged
 * lines, and also reads Zstandard, UTF-16 and indented files, though those only from start to end.
 */
export async function readRecords(file: string, sink: Meter, take: Take, options: LineOptions = {}): Promise<Lines> {
  const outcome = withFile(file, (descriptor) => {
    const { size } = fstatSync(descriptor)
    refuseSize(file, size)
    const head = readBytesAt(descriptor, 0, 64)
    if (!isPlain(head)) {
      sink.bytesRead += size
      return head
    }
    const splitter = new Splitter(take, options)
    if (options.lastBytes) splitter.offset = startOfLast(descriptor, size, options.lastBytes)
    return readPlain(descriptor, splitter, sink, options.whole ?? false)
  })
  if (!Buffer.isBuffer(outcome)) return outcome
  return readEncoded(file, outcome, new Splitter((record) => take(record), options))
}

/** The records of one line that `readRecords` gave before. None if the file is gone. */
export function readLine(file: string, [offset, length]: Line): JsonRecord[] {
  const bytes = unlessMissing(() => withFile(file, (descriptor) => readBytesAt(descriptor, offset, length)))
  const record = bytes && parseRecord(bytes.toString())
  return record ? [record] : bytes ? recoverRecords(bytes).records : []
}

/** The first records, by which a file is recognised. */
export async function readFirstRecords(file: string): Promise<JsonRecord[]> {
  const records: JsonRecord[] = []
  const splitter = new Splitter((record) => records.push(record), {})
  const meter = {
    bytesRead: 0,
    get full() {
      return records.length > 0
    },
  }
  const head = readHead(file)
  if (isPlain(head)) withFile(file, (descriptor) => readPlain(descriptor, splitter, meter, false))
  else await readEncoded(file, head, splitter, () => meter.full)
  return records
}

export function startsArray(file: string): boolean {
  return /^\s*\[\s*\{/.test(withFile(file, (descriptor) => readBytesAt(descriptor, 0, 64)).toString())
}

function readHead(file: string): Buffer {
  return withFile(file, (descriptor) => readBytesAt(descriptor, 0, 64))
}

/** Whether an editor saved these JSON lines indented or as UTF-16. Lines that are added to such a file would damage it. */
export const wasReformatted = (file: string): boolean => file.endsWith('.jsonl') && !isPlain(readHead(file))
