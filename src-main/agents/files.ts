import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing } from '../system/files.ts'

/**
 * `transcript`: the conversation; a session has exactly one. `base`: an earlier file that it continues.
 * `history`: the agent's own copies of edited files, for its rewind.
 */
export const roles = ['transcript', 'base', 'subagent', 'side', 'task', 'plan', 'memory', 'history'] as const
export type Role = (typeof roles)[number]

/** `path` is relative to wherever the agent keeps that role, with forward slashes, so it is the same on any machine. */
export type SessionFile = { role: Role; path: string } & ({ file: string } | { read(): Iterable<Uint8Array> })

interface SessionPlace {
  id: string
  /** The main transcript, or the database that holds it. */
  file: string
}

export interface SessionFiles {
  /** The session's own files as they are now, transcript first; memory is shared, so not among them. */
  list(session: SessionPlace): Promise<SessionFile[]>
}

/** The plain files in and below `folder`, in a fixed order. Links are not followed: they could lead anywhere. */
export function listSessionFiles(role: Role, folder: string, prefix = ''): (SessionFile & { file: string })[] {
  const entries = unlessMissing(() => readdirSync(folder, { withFileTypes: true })) ?? []
  return entries
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const file = join(folder, entry.name)
      if (entry.isDirectory()) return listSessionFiles(role, file, `${prefix}${entry.name}/`)
      return entry.isFile() ? [{ role, path: prefix + entry.name, file }] : []
    })
}
