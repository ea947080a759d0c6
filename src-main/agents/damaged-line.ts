const quote = 0x22
const backslash = 0x5c
const openBrace = 0x7b
const closeBrace = 0x7d

export type JsonRecord = Record<string, unknown>

export function parseStrictly(text: string): JsonRecord | undefined {
  try {
    const value = JSON.parse(text)
    return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined
  } catch {
    return undefined
  }
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is its purpose
const escapeOrFlaw = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})|[\\\x01-\x1f]/g

const mend = (found: string): string => (found.length > 1 ? found : found === '\t' || found === '\r' ? ' ' : '\ufffd')

/** A stray control character or a broken escape inside a string costs that character, not the record. */
export function parseRecord(text: string): JsonRecord | undefined {
  return parseStrictly(text) ?? (/^\s*\{/.test(text) ? parseStrictly(text.replace(escapeOrFlaw, mend)) : undefined)
}

function isEscaped(line: Buffer, at: number): boolean {
  let start = at
  while (line[start - 1] === backslash) start--
  return (at - start) % 2 === 1
}

/** The brace that pairs with the one at `from`, walking forwards (1) or backwards (-1); else -1. */
function partnerOf(line: Buffer, from: number, step: 1 | -1): number {
  let depth = 0
  let inString = false
  for (let at = from; at >= 0 && at < line.length; at += step) {
    const byte = line[at]
    if (byte === quote && !isEscaped(line, at)) inString = !inString
    else if (!inString && (byte === openBrace || byte === closeBrace)) {
      depth += byte === openBrace ? 1 : -1
      if (depth === 0) return at
    }
  }
  return -1
}

/** Past white space and byte order marks, which joined files have in their middle. */
function skipBlanks(line: Buffer, from: number): number {
  for (let at = from; ; at++) {
    if (line[at] === 0xef && line[at + 1] === 0xbb && line[at + 2] === 0xbf) at += 2
    else if (line[at] !== 0x20 && line[at] !== 0x09 && line[at] !== 0x0d) return at
  }
}

/** The whole records that a line starts with, and the number of bytes that they and any blanks take. */
export function leadingRecords(line: Buffer): { records: JsonRecord[]; length: number } {
  const records: JsonRecord[] = []
  let length = skipBlanks(line, 0)
  while (line[length] === openBrace) {
    const end = partnerOf(line, length, 1) + 1
    const record = end > 0 ? parseRecord(line.toString('utf8', length, end)) : undefined
    if (!record) break
    records.push(record)
    length = skipBlanks(line, end)
  }
  return { records, length }
}

/** The whole records that were appended straight after a torn one. */
function trailingRecords(line: Buffer): JsonRecord[] {
  const records: JsonRecord[] = []
  let last = line.findLastIndex((byte) => byte > 0x20)
  while (line[last] === closeBrace) {
    const start = partnerOf(line, last, -1)
    const record = start > 0 ? parseRecord(line.toString('utf8', start, last + 1)) : undefined
    if (!record) break
    records.push(record)
    last = start - 1
  }
  return records.reverse()
}

/** Every whole record in a line that is not just one record, and whether anything else was in it. */
export function recoverRecords(line: Buffer): { records: JsonRecord[]; damaged: boolean } {
  const found: JsonRecord[][] = []
  let damaged = line.includes(0)
  for (let start = 0; start < line.length; start++) {
    if (line[start] === 0) continue
    const hole = line.indexOf(0, start)
    const piece = line.subarray(start, hole < 0 ? line.length : hole)
    const { records, length } = leadingRecords(piece)
    found.push(records, trailingRecords(piece.subarray(length)))
    damaged ||= length < piece.length
    start += piece.length
  }
  return { records: found.flat(), damaged }
}
