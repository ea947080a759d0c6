import { readFileSync } from 'node:fs'
import { builtFile } from '../system/programs.ts'
import { type JsonRecord, parseRecord } from './damaged-line.ts'

/** How a reader spares itself the parsing of long strings that it will not read, which are most of a transcript. */
export interface Bulk {
  /** The keys of such strings, each of at most 15 bytes. */
  keys: readonly string[]
  /** Whether the start of each of them, up to 32 bytes or its first escape, is all that this record needs. */
  suffices(record: JsonRecord): boolean
}

export type BulkSkipper = (bytes: Buffer, start: number, end: number) => JsonRecord | undefined

/** What bulk.wat exports. */
interface Routine {
  memory: WebAssembly.Memory
  shorten(start: number, end: number): number
}

/** Shorter lines are parsed as quickly as they are searched. */
export const leastLineBytes = 2000
const vectorBytes = 16
const pageBytes = 2 ** 16

function loadRoutine(): Routine | false {
  const code = new WebAssembly.Module(readFileSync(builtFile('bulk.wasm')))
  try {
    return new WebAssembly.Instance(code).exports as unknown as Routine
  } catch (error) {
    // It reserves gigabytes of address space, which `ulimit -v` may refuse. Every line is then parsed whole.
    if (error instanceof RangeError) return false
    throw error
  }
}

/** Loaded at first use: most commands import this file and skip nothing. */
let routine: Routine | false | undefined

/**
 * Gives a function that parses a line without its bulk, or gives undefined where the whole must be parsed. What it
 * leaves out lies inside a string and holds no bare quote or NUL, so the rest parses just when the whole line does.
 */
export function bulkSkipper(bulk: Bulk): BulkSkipper | undefined {
  routine ??= loadRoutine()
  if (!routine) return undefined
  const { memory, shorten } = routine
  const keys = Buffer.from(bulk.keys.map((key) => `"${key}`.padStart(vectorBytes, '\0')).join(''))
  let space = Buffer.alloc(0)
  return (bytes, start, end) => {
    if (end - start < leastLineBytes) return undefined
    const lineEnd = keys.length + end - start
    const needed = lineEnd + 2 * vectorBytes
    // Growing the memory empties every view of it, also another skipper's.
    if (space.length < needed) {
      const lacking = needed - memory.buffer.byteLength
      if (lacking > 0) memory.grow(Math.ceil(lacking / pageBytes))
      space = Buffer.from(memory.buffer)
    }
    space.set(keys)
    bytes.copy(space, keys.length, start, end)
    space[lineEnd] = 0
    const shortEnd = shorten(keys.length, lineEnd)
    if (shortEnd === 0 || shortEnd === lineEnd) return undefined
    const record = parseRecord(space.toString('utf8', keys.length, shortEnd))
    return record && bulk.suffices(record) ? record : undefined
  }
}
