import type { Git } from '../../system/repository.ts'
import type { Change, Mode } from '../manifest.ts'

/** A path that differs from HEAD, on disk or in the index. */
export interface Dirty {
  index: Change['index']
  /** The object in the index, where `index` is a mode. */
  object?: string
  untracked: boolean
  /** A submodule, or another repository inside this one. */
  repository: boolean
  /** As git sees it, which on Windows the file itself cannot tell. */
  mode?: Mode
}

export interface Status {
  head: string | null
  branch: string | null
  dirty: Map<string, Dirty>
}

export const gitModes: Record<Mode, string> = { file: '100644', executable: '100755', link: '120000' }
export const submoduleMode = '160000'

export const modeOf = (gitMode: string | undefined): Mode | undefined =>
  (Object.keys(gitModes) as Mode[]).find((mode) => gitModes[mode] === gitMode)

function parseTracked(entry: string): [string, Dirty] {
  const fields = entry.split(' ')
  const [kind, [staged, unstaged] = '', submodule, , indexMode, diskMode, , object] = fields
  const dirty: Dirty = { index: 'head', untracked: false, repository: submodule !== 'N...' }
  // A conflict is kept as the file with its markers.
  if (kind === 'u') return [fields.slice(10).join(' '), dirty]
  if (staged === 'D') dirty.index = 'removed'
  else if (staged !== '.') dirty.index = unstaged === '.' ? 'as-file' : (modeOf(indexMode) ?? 'head')
  return [fields.slice(8).join(' '), { ...dirty, object, mode: modeOf(diskMode) }]
}

export async function statusOf(git: Git): Promise<Status> {
  const status: Status = { head: null, branch: null, dirty: new Map() }
  const flags = ['--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--untracked-files=all', '--no-renames']
  for (const entry of await git.entries(['status', ...flags])) {
    const [, header, value] = entry.match(/^# branch\.(oid|head) (?!\((?:initial|detached)\)$)(.+)/s) ?? []
    if (header) status[header === 'oid' ? 'head' : 'branch'] = value ?? null
    else if (/^[1u] /.test(entry)) status.dirty.set(...parseTracked(entry))
    else if (entry.startsWith('? ')) {
      const path = entry.slice(2).replace(/\/$/, '')
      // After `git rm --cached`, a path is listed twice.
      const index = status.dirty.get(path)?.index ?? 'head'
      status.dirty.set(path, { index, untracked: true, repository: entry.endsWith('/') })
    }
  }
  return status
}

/** A commit's files, each with its mode and object as `update-index --index-info` takes them. */
export async function treeOf(git: Git, commit: string | null): Promise<Map<string, string>> {
  const entries = commit ? await git.entries(['ls-tree', '-r', '-z', '--full-tree', commit]) : []
  return new Map(entries.map(splitEntry).map(([info, path]) => [path, info.replace(/ \w+ /, ' ')]))
}

export function splitEntry(entry: string): [info: string, path: string] {
  const tab = entry.indexOf('\t')
  return [entry.slice(0, tab), entry.slice(tab + 1)]
}
