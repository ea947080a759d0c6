import { join } from 'node:path'
import { listFoldersUp } from '../../system/worktree.ts'
import type { CompactionPoint, ContextFacts } from '../agent.ts'
import { findSetting } from '../folders.ts'

/** Hooks load this file and have no time for a TOML parser. The key stands above the first table. */
function readLimit(text: string): number | undefined {
  const [top = ''] = text.split(/^\s*\[/m)
  return Number(/^\s*model_auto_compact_token_limit\s*=\s*([\d_]+)/m.exec(top)?.[1]?.replaceAll('_', '')) || undefined
}

export function findCompactionPoint(folder: string, { cwd, contextWindow }: ContextFacts): CompactionPoint | null {
  const folders = [...(cwd ? listFoldersUp(cwd) : []).map((above) => join(above, '.codex')), folder]
  const limit = findSetting(
    folders.map((one) => join(one, 'config.toml')),
    readLimit,
  ).value
  // It compacts at 90% of the model's window at the latest, and records 95% of that window as the usable one.
  const latest = contextWindow ? Math.round((contextWindow * 90) / 95) : undefined
  if (limit && limit < (latest ?? Number.POSITIVE_INFINITY)) return { tokens: limit, basis: 'settings' }
  return latest ? { tokens: latest, basis: 'reported' } : null
}
