import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { shortId } from './ids.ts'
import { noteSignOfLife, workingInstance } from './instances.ts'

export interface Note {
  id: string
  author: string
  /** The memory or HANDOVER file that it was captured from. */
  file: string | null
  text: string
  writtenAt: number
}

export interface RemovedNote extends Note {
  holder: string
  position: number
}

export const maxTextBytes = 256 * 1024

export function checkText(text: string, kind: 'note' | 'message'): void {
  if (text.trim() === '') throw new Refusal('empty', `The ${kind} is empty.`)
  const bytes = Buffer.byteLength(text)
  if (bytes > maxTextBytes) {
    throw new Refusal('too-large', `The ${kind} is ${bytes} bytes, and the limit is 256 KB (${maxTextBytes} bytes).`)
  }
}

/** A newer capture of a file stands for the older ones. */
export function latestNotes<Item extends Pick<Note, 'file'>>(notes: Item[]): Item[] {
  return notes.filter((note) => note.file === null || notes.findLast(({ file }) => file === note.file) === note)
}

/** Oldest first. */
export function notesOf(store: Store, holder: string): Note[] {
  return store.all<Note>(
    'SELECT id, author, file, text, written_at AS writtenAt FROM notes WHERE holder = ? ORDER BY rowid',
    holder,
  )
}

/** False if it is here already, as a note is that comes back from another machine. */
export function keepNote(store: Store, holder: string, note: Note): boolean {
  const sql = 'INSERT OR IGNORE INTO notes VALUES (@id, @holder, @author, @file, @text, @writtenAt)'
  return store.run(sql, { ...note, holder }) > 0
}

export function addNote(store: Store, id: string, text: string): Note {
  checkText(text, 'note')
  const note = { id: shortId(10), author: id, file: null, text, writtenAt: store.machine.now() }
  store.write(() => {
    keepNote(store, workingInstance(store, id).id, note)
    noteSignOfLife(store, id)
  })
  return note
}

export function removeNote(store: Store, holder: string, id: string): RemovedNote {
  const sql =
    'DELETE FROM notes WHERE id = ? AND holder = ? RETURNING id, holder, author, file, text, written_at AS writtenAt, rowid AS position'
  const note = store.get<RemovedNote>(sql, id, holder)
  if (!note) throw new Refusal('no-note', `${holder} has no note "${id}".`)
  return note
}

/** In its old place among the notes, unless a newer one has taken that. */
export function restoreNote(store: Store, { holder, position, ...note }: RemovedNote): void {
  keepNote(store, workingInstance(store, holder).id, note)
  store.run('UPDATE OR IGNORE notes SET rowid = ? WHERE id = ?', position, note.id)
}
