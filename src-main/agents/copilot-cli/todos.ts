import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { readDatabase } from '../database.ts'
import { tolerating } from '../folders.ts'

export interface TodoRow {
  id: string
  title: string
  description: string | null
  status: string
}

/** The model keeps its todos by SQL, in a database beside the transcript. Undefined if there is none that can be read. */
export function readTodos(transcript: string): TodoRow[] | undefined {
  const file = join(dirname(transcript), 'session.db')
  const query = 'SELECT id, title, description, status FROM todos ORDER BY rowid'
  const read = () => readDatabase(file, (database) => database.prepare<[], TodoRow>(query).all())
  return existsSync(file) ? tolerating(file, [], read) : undefined
}
