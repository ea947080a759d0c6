import { type JsonRecord, parseRecord } from './damaged-line.ts'

/** How a reader spares itself the parsing of long strings that it will not read, which are most of a transcript. */
export interface Bulk {
  /** The keys of such strings. */
  keys: readonly string[]
  /** Whether the start of each of them, up to 32 bytes or its first escape, is all that this record needs. */
  suffices(record: JsonRecord): boolean
}

const keptBytes = 32
/** Shorter lines are parsed as quickly as they are searched. */
export const leastLineBytes = 3000
const backslash = 0x5c
const rest = Buffer.allocUnsafeSlow(2 ** 16)

/** The quote that ends the string which starts at `from`, else -1. */
function endOfString(line: string, from: number): number {
  for (let end = line.indexOf('"', from); end >= 0; end = line.indexOf('"', end + 1)) {
    let first = end
    while (line.charCodeAt(first - 1) === backslash) first--
    if ((end - first) % 2 === 0) return end
  }
  return -1
}

/**
 * Gives a function that parses a line without its bulk, or gives undefined where the whole must be parsed. What it
 * leaves out lies inside a string and holds no bare quote, so the rest parses just when the whole line does.
 */
export function bulkSkipper(bulk: Bulk): (bytes: Buffer, start: number, end: number) => JsonRecord | undefined {
  const opening = new RegExp(`"(?:${bulk.keys.join('|')})":"`, 'g')
  return (bytes, start, end) => {
    if (end - start < leastLineBytes) return undefined
    // One character for each byte, which costs no more than a copy.
    const line = bytes.toString('latin1', start, end)
    let length = 0
    let from = 0
    for (opening.lastIndex = 0; opening.test(line); ) {
      const first = opening.lastIndex
      const last = endOfString(line, first)
      if (last < 0) return undefined
      opening.lastIndex = last + 1
      if (last - first <= keptBytes) continue
      let cut = first
      while (cut < first + keptBytes && line.charCodeAt(cut) !== backslash) cut++
      length += bytes.copy(rest, length, start + from, start + cut)
      from = last
    }
    if (length === 0 || length + line.length - from >= rest.length) return undefined
    length += bytes.copy(rest, length, start + from, end)
    const record = parseRecord(rest.toString('utf8', 0, length))
    return record && bulk.suffices(record) ? record : undefined
  }
}
