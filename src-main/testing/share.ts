import { cpSync, readdirSync } from 'node:fs'
import { join } from 'node:path'

export const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true }).flatMap((entry) =>
    entry.isFile() ? join(entry.parentPath, entry.name) : [],
  )

/** What a sync tool does: copies the files that `from` wrote, or those that `only` picks, into the others' folders. */
export function carry(from, others, only = (_file) => true) {
  const { outbox } = from.baton.store.get('SELECT outbox FROM sync_state')
  for (const file of filesUnder(from.target).filter((file) => file.includes(outbox) && only(file))) {
    for (const other of others) cpSync(file, file.replace(from.target, other.target))
  }
}
