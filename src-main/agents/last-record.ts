import { closeSync, fstatSync, openSync, readSync } from 'node:fs'

/** Enough for nearly every record, then enough for one that holds a picture. */
const tails = [1 << 15, 1 << 23] as const

function readTail(file: string, length: number): string {
  const descriptor = openSync(file, 'r')
  try {
    const { size } = fstatSync(descriptor)
    const bytes = Buffer.allocUnsafe(Math.min(size, length))
    return bytes.toString('latin1', 0, readSync(descriptor, bytes, 0, bytes.length, size - bytes.length))
  } finally {
    closeSync(descriptor)
  }
}

/** A file's last line, or the end of it if it is long. */
export const readLastLine = (file: string): string => readTail(file, tails[0]).trimEnd().split('\n').at(-1) ?? ''

/** The time of the last record in a file of JSON lines, found without parsing it. Undefined if none is near its end. */
export function readLastRecordTime(file: string): number | undefined {
  if (!file.endsWith('.jsonl')) return undefined
  for (const tail of tails) {
    // Inside a string the quotes would be escaped, so quoted records do not match.
    const time = Date.parse([...readTail(file, tail).matchAll(/"timestamp": ?"([^"]{10,40})"/g)].at(-1)?.[1] ?? '')
    if (!Number.isNaN(time)) return time
  }
  return undefined
}
