import { isUtf8 } from 'node:buffer'
import { appendFileSync, readFileSync } from 'node:fs'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { windows1252fromString, windows1252toString } from '@exodus/bytes/single-byte.js'
import { utf16fromStringLoose } from '@exodus/bytes/utf16.js'
import { decodeText } from '../../system/encoding.ts'
import { unlessMissing } from '../../system/files.ts'

/** A text file that other programs save too, and that is only ever added to. */
export interface SharedFile {
  text: string
  /** Adds lines in the file's own encoding and line ends, by one write, so that no other writer's line is lost. */
  append(lines: string[]): void
}

const inWindows1252 = new Set(windows1252toString(Uint8Array.from({ length: 256 }, (_, byte) => byte)))

const encoders = {
  'utf-8': (text: string) => Buffer.from(text),
  'utf-16le': (text: string) => utf16fromStringLoose(text, 'uint8-le'),
  'utf-16be': (text: string) => utf16fromStringLoose(text, 'uint8-be'),
  'windows-1252': (text: string) =>
    windows1252fromString(text.replace(/./gsu, (one) => (inWindows1252.has(one) ? one : '?'))),
}

export function openShared(file: string): SharedFile {
  const bytes = unlessMissing(() => readFileSync(file)) ?? Buffer.alloc(0)
  const text = decodeText(bytes)
  // A spreadsheet's legacy code page cannot be told from the bytes, and Windows-1252 is the likeliest.
  const encoding = getBOMEncoding(bytes) ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252')
  const lineEnd = /\r\n|\n|\r/.exec(text)?.[0] ?? '\n'
  const start = text === '' || /[\r\n]$/.test(text) ? '' : lineEnd
  return {
    text,
    append: (lines) => appendFileSync(file, encoders[encoding](start + lines.map((line) => line + lineEnd).join(''))),
  }
}
