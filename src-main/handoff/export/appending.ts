import { isUtf8 } from 'node:buffer'
import { appendFileSync, readFileSync } from 'node:fs'
import { decodeText, unlessMissing } from '../../system/files.ts'

/** A text file that other programs save too, and that is only ever added to. */
export interface SharedFile {
  text: string
  /** Adds lines in the file's own encoding and line ends, by one write, so that no other writer's line is lost. */
  append(lines: string[]): void
}

function encoderFor(bytes: Buffer): (text: string) => Buffer {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return (text) => Buffer.from(text, 'utf16le')
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return (text) => Buffer.from(text, 'utf16le').swap16()
  if (isUtf8(bytes)) return (text) => Buffer.from(text)
  // A spreadsheet's legacy code page: which one cannot be told, and Windows-1252 is the likeliest.
  const characters = new TextDecoder('windows-1252').decode(Uint8Array.from({ length: 256 }, (_, byte) => byte))
  const question = '?'.charCodeAt(0)
  return (text) => Buffer.from([...text].map((one) => (characters.includes(one) ? characters.indexOf(one) : question)))
}

export function openShared(file: string): SharedFile {
  const bytes = unlessMissing(() => readFileSync(file)) ?? Buffer.alloc(0)
  const text = decodeText(bytes)
  const lineEnd = /\r\n|\n|\r/.exec(text)?.[0] ?? '\n'
  const start = text === '' || /[\r\n]$/.test(text) ? '' : lineEnd
  return {
    text,
    append: (lines) => appendFileSync(file, encoderFor(bytes)(start + lines.map((line) => line + lineEnd).join(''))),
  }
}
