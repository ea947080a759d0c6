import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { shortId } from './ids.ts'
import { noteSignOfLife, requireWorking } from './instances.ts'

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

export function validateText(text: string, kind: 'note' | 'message'): void {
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

const select = 'SELECT id, author, file, text, written_at AS writtenAt FROM notes'

/** Oldest first. */
export const listNotes = (store: Store, holder: string): Note[] =>
  store.all(`${select} WHERE holder = ? ORDER BY rowid`, holder)

/** Oldest first. */
export const getNotes = (store: Store, ids: string[]): Note[] =>
  store.all(`${select} WHERE id IN (SELECT value FROM json_each(?)) ORDER BY rowid`, JSON.stringify(ids))

/** Several captures of one file count as one note. */
export function countNotes(store: Store, holder: string): number {
  const sql = 'SELECT count(DISTINCT coalesce(file, id)) AS count FROM notes WHERE holder = ?'
  return store.get<{ count: number }>(sql, holder)?.count ?? 0
}

export function moveNotes(store: Store, ids: string[], from: string, to: string): void {
  for (const id of ids) store.update('notes', { holder: to }, { id, holder: from })
}

export function deleteNotes(store: Store, ids: string[]): void {
  for (const id of ids) store.run('DELETE FROM notes WHERE id = ?', id)
}

/** Returns false if it is already stored, as when a note comes back from another machine. */
export function addCarriedNote(store: Store, holder: string, { id, author, file, text, writtenAt }: Note): boolean {
  return store.insert('notes', { id, holder, author, file, text, writtenAt }, 'IGNORE')
}

export function addNote(store: Store, id: string, text: string): Note {
  validateText(text, 'note')
  const note = { id: shortId(10), author: id, file: null, text, writtenAt: store.machine.now() }
  store.write(() => {
    addCarriedNote(store, requireWorking(store, id).id, note)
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
  addCarriedNote(store, requireWorking(store, holder).id, note)
  store.run('UPDATE OR IGNORE notes SET rowid = ? WHERE id = ?', position, note.id)
}
