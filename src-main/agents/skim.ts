import { type JsonRecord, parseStrictly } from './damaged-line.ts'

/** How a reader lets long texts go unparsed. Most of a transcript's bytes are tool output that nothing reads. */
export interface Skimming {
  /** From `fieldsNamed`: the fields whose long texts may be cut down to their start. */
  fields: RegExp
  /** False while the next long line is likely to be needed whole, so that it is not parsed twice. */
  isWorthTrying(): boolean
  /** Whether a record with such cuts tells the reader all that the whole one would. */
  suffices(record: JsonRecord): boolean
}

/** A shorter line is parsed whole more quickly than it is searched for long texts. */
export const shortestSkimmed = 1500
const longText = 400
/** Enough for a reader to recognise how a tool's output starts. */
const keptStart = 120
const backslash = 0x5c

/** Matches at the opening quote of these fields' values. */
export const fieldsNamed = (...names: string[]): RegExp => new RegExp(`(?<="(?:${names.join('|')})": ?)`, 'y')

function closingQuote(line: string, opening: number): number {
  for (let at = line.indexOf('"', opening + 1); ; at = line.indexOf('"', at + 1)) {
    let start = at
    while (line.charCodeAt(start - 1) === backslash) start--
    if ((at - start) % 2 === 0) return at
  }
}

/** The nearest place before `at` that lies inside no escape. */
function outsideEscapes(line: string, at: number): number {
  let place = at
  for (let back = at - 1; back >= place - 5; back--) if (line.charCodeAt(back) === backslash) place = back
  return place
}

/**
 * Parses a line without the bulk of its long texts, whatever the order of its keys. Undefined if the line must be parsed
 * whole: it is damaged, or the reader needs what was cut.
 */
export function skim(
  bytes: Buffer,
  start: number,
  end: number,
  { fields, suffices }: Skimming,
): JsonRecord | undefined {
  // One character for each byte is a plain copy, and UTF-8 hides no quote or backslash inside another character.
  const line = bytes.toString('latin1', start, end)
  if (line.includes('\0')) return undefined
  let kept = ''
  let from = 0
  for (let opening = line.indexOf('"'); opening >= 0; ) {
    const closing = closingQuote(line, opening)
    if (closing < 0) return undefined
    if (closing - opening > longText) {
      fields.lastIndex = opening
      if (fields.test(line)) {
        kept += line.slice(from, outsideEscapes(line, opening + keptStart))
        from = closing
      }
    }
    opening = line.indexOf('"', closing + 1)
  }
  kept += line.slice(from)
  const record = parseStrictly(/[\x80-\xff]/.test(kept) ? Buffer.from(kept, 'latin1').toString() : kept)
  return record && (from === 0 || suffices(record)) ? record : undefined
}
