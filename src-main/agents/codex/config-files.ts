import { join } from 'node:path'
import { parse } from 'smol-toml'
import { listFoldersUp } from '../../system/worktree.ts'

/** The fields of a `config.toml` that Baton reads. */
export interface Config {
  features?: { hooks?: boolean }
  hooks?: { state?: Record<string, { trusted_hash?: string; enabled?: boolean }> }
  default_permissions?: string
  permissions?: Record<string, { extends?: string; filesystem?: unknown }>
  sandbox_workspace_write?: { writable_roots?: unknown }
}

export function parseConfig(text: string): Config {
  try {
    return parse(text)
  } catch {
    // Codex does not start with such a file, and says why.
    return {}
  }
}

export const listProjectConfigs = (cwd: string): string[] =>
  listFoldersUp(cwd).map((folder) => join(folder, '.codex', 'config.toml'))
