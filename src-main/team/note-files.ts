import { hash } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { changedFiles, type SessionRecord } from '../record/record.ts'
import type { Store } from '../store/store.ts'
import { decodeText } from '../system/encoding.ts'
import { unlessMissing } from '../system/files.ts'
import { latestNotes, listNotes, maxTextBytes, type Note } from './notes.ts'

const handoverName = /^(.*[-_. ])?hand-?(over|off)([-_. ].*)?\.(md|markdown|txt)$|^hand(over|off)$/i

function readNoteFile(path: string): string | undefined {
  const stats = unlessMissing(() => statSync(path))
  if (!stats?.isFile()) return undefined
  if (stats.size > maxTextBytes) return `Not captured: ${stats.size} bytes is past the limit of 256 KB. Read the file.`
  return decodeText(readFileSync(path)).replaceAll('\r\n', '\n')
}

/**
 * The memory and HANDOVER files that a session wrote, as they are now. Those that it already has as identical notes are
 * left out.
 */
export function captureNoteFiles(store: Store, instance: string, record: SessionRecord): Note[] {
  const held = latestNotes(listNotes(store, instance))
  const changed = changedFiles(record).reverse()
  const files = new Set([...record.memoryFiles, ...changed.filter((path) => handoverName.test(basename(path)))])
  return [...files].flatMap((file) => {
    const path = resolve(record.cwd, file)
    const text = readNoteFile(path)
    if (!text?.trim() || held.some((note) => note.file === file && note.text === text)) return []
    // The same content gives the same note, so that a checkpoint sees no change where there is none.
    const id = hash('sha256', [instance, file, text].join('\0')).slice(0, 12)
    return { id, author: instance, file, text, writtenAt: Math.floor(statSync(path).mtimeMs) }
  })
}
