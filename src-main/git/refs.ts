import { realPath } from '../system/files.ts'
import type { Git } from './git.ts'

export interface Branch {
  name: string
  commit: string
  /** When that commit was made. */
  at: number
  /** Where the branch is checked out, if it is. */
  worktree?: string
}

export interface Stash {
  /** Such as `stash@{0}`. */
  name: string
  commit: string
  at: number
  message: string
  /** The commit that it was made on, its index and, if it has any, its untracked files. */
  parents: string[]
}

const rowsOf = (text = ''): string[][] => text.split('\n').flatMap((line) => (line ? [line.split('\0')] : []))

export function listBranches(git: Git): Branch[] {
  const format = '--format=%(refname:lstrip=2)%00%(objectname)%00%(committerdate:unix)%00%(worktreepath)'
  return rowsOf(git.ask('for-each-ref', format, 'refs/heads')).map(([name = '', commit = '', at, worktree]) => ({
    name,
    commit,
    at: 1000 * Number(at),
    worktree: worktree ? realPath(worktree) : undefined,
  }))
}

/** Newest first. */
export function listStashes(git: Git): Stash[] {
  const log = ['log', '--walk-reflogs', '--no-show-signature', '--format=%H%x00%ct%x00%P%x00%gs', 'refs/stash', '--']
  return rowsOf(git.ask(...log)).map(([commit = '', at, parents = '', message = ''], position) => ({
    name: `stash@{${position}}`,
    commit,
    at: 1000 * Number(at),
    message,
    parents: parents.split(' '),
  }))
}
