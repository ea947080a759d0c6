import { existsSync, readFileSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { unlessMissing, writeFileAtomic } from '../system/files.ts'

/** A record to write, or with null to remove. */
export interface Edit {
  file: string
  text: string | null
}

interface Saved {
  file: string
  /** Base64, since a broken record need not be text. Null if there was none. */
  before: string | null
  removed: boolean
}

/** Keeps what the files held, then changes them. Gives the id by which `undoChange` takes it back. */
export function makeChange(store: Store, edits: Edit[]): number {
  const saved = edits.map(
    ({ file, text }): Saved => ({
      file,
      before: unlessMissing(() => readFileSync(file, 'base64')) ?? null,
      removed: text === null,
    }),
  )
  const sql = 'INSERT INTO sidebar_changes (at, records) VALUES (?, ?) RETURNING id'
  const { id } = store.get(sql, store.machine.now(), JSON.stringify(saved)) as { id: number }
  for (const { file, text } of edits) {
    if (text === null) rmSync(file, { force: true })
    else writeFileAtomic(file, text)
  }
  return id
}

/** Takes back one register or unregister, by default the newest. Gives the number of records that changed. */
export function undoChange(store: Store, id?: number): number {
  const change = store.get<{ id: number; records: string }>(
    'SELECT id, records FROM sidebar_changes WHERE id = coalesce(?, id) ORDER BY id DESC LIMIT 1',
    id ?? null,
  )
  if (!change) throw new Refusal('nothing-to-undo', 'There is no such change to the sidebar to undo.')
  // A running app may have written a removed record back, and its copy is the newer one.
  const due = (JSON.parse(change.records) as Saved[]).filter(
    ({ file, removed }) => existsSync(dirname(file)) && removed !== existsSync(file),
  )
  for (const { file, before } of due) {
    if (before === null) rmSync(file)
    else writeFileAtomic(file, Buffer.from(before, 'base64'))
  }
  store.run('DELETE FROM sidebar_changes WHERE id = ?', change.id)
  return due.length
}
