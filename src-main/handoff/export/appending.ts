import { isUtf8 } from 'node:buffer'
import { appendFileSync, readFileSync } from 'node:fs'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import iconv from 'iconv-lite'
import { decodeText } from '../../system/encoding.ts'
import { unlessMissing } from '../../system/files.ts'

/** A text file that other programs save too, and that is only ever added to. */
export interface SharedFile {
  text: string
  /** Adds lines in the file's own encoding and line ends, by one write, so that no other writer's line is lost. */
  append(lines: string[]): void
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
    append: (lines) =>
      appendFileSync(file, iconv.encode(start + lines.map((line) => line + lineEnd).join(''), encoding)),
  }
}
