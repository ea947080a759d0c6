import { readdirSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { listSessionFiles, type SessionFiles } from '../files.ts'

export const files: SessionFiles = {
  async list({ id, file }) {
    const folder = dirname(file)
    // A resume makes another file under the same id, which can hold a prompt.
    const others = readdirSync(folder).filter(
      (name) => name !== basename(file) && name.startsWith('session-') && name.endsWith(`-${id.slice(0, 8)}.jsonl`),
    )
    return [
      { role: 'transcript', path: basename(file), file },
      ...others.sort().map((path) => ({ role: 'side' as const, path, file: join(folder, path) })),
      ...listSessionFiles('subagent', join(folder, id)),
    ]
  },
}
