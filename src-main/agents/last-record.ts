import { closeSync, fstatSync, openSync, readSync } from 'node:fs'

/** Enough for nearly every record, then enough for one that holds a picture. */
const tails = [1 << 15, 1 << 23]

/** The time of the last record in a file of JSON lines, found without parsing it. Undefined if none is near its end. */
export function readLastRecordTime(file: string): number | undefined {
  if (!file.endsWith('.jsonl')) return undefined
  const descriptor = openSync(file, 'r')
  try {
    const { size } = fstatSync(descriptor)
    for (const tail of tails) {
      const bytes = Buffer.allocUnsafe(Math.min(size, tail))
      const text = bytes.toString('latin1', 0, readSync(descriptor, bytes, 0, bytes.length, size - bytes.length))
      // Inside a string the quotes would be escaped, so quoted records do not match.
      const time = Date.parse([...text.matchAll(/"timestamp": ?"([^"]{10,40})"/g)].at(-1)?.[1] ?? '')
      if (!Number.isNaN(time)) return time
    }
    return undefined
  } finally {
    closeSync(descriptor)
  }
}
