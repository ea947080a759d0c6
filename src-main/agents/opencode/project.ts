import { hash } from 'node:crypto'
import { join, resolve } from 'node:path'
import { askGit } from '../../system/git.ts'
import type { Machine } from '../../system/machine.ts'
import type { JsonRecord } from '../damaged-line.ts'
import { readSideFile } from '../folders.ts'

/** Undefined for a remote that is a folder. */
function idOfRemote(address = ''): string | undefined {
  const url = URL.parse(address)
  const [host, path = ''] = url
    ? [url.hostname, url.pathname]
    : (/^(?:[^@/:]+@)?([^/:]+):(.+)$/.exec(address) ?? []).slice(1)
  const name = path.replace(/^\/+|(\.git)?\/*$/g, '')
  return host && name ? hash('sha1', `git-remote:${host.toLowerCase()}/${name}`) : undefined
}

/** The row of the project that OpenCode takes a folder for. It lists a session only under that id. */
export function readProjectRow(machine: Machine, cwd: string): JsonRecord {
  const git = (...args: string[]): string | undefined => askGit(machine, cwd, ...args) || undefined
  const store = git('rev-parse', '--git-common-dir')
  const id =
    store &&
    (idOfRemote(git('remote', 'get-url', 'origin')) ||
      readSideFile(join(resolve(cwd, store), 'opencode')).trim() ||
      git('rev-list', '--max-parents=0', 'HEAD')?.split('\n').sort()[0])
  const place = id
    ? { id, worktree: git('rev-parse', '--show-toplevel') ?? cwd, vcs: 'git' }
    : { id: 'global', worktree: '/' }
  return { ...place, sandboxes: '[]', time_created: machine.now(), time_updated: machine.now() }
}
