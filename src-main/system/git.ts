import { spawnSync } from 'node:child_process'
import type { Env, Machine } from './machine.ts'
import { holdsHome, nearestCheckout } from './worktree.ts'

/** Baton may itself run inside a git hook, whose variables would point git at another repository or index. */
export function gitEnv({ env }: Machine): Env {
  const inherited = Object.entries(env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/.test(name))
  // Without optional locks, `git status` never rewrites the person's index.
  return { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' }
}

/** The oldest git that Baton is tested with. */
export const oldestGit = '2.30'

/**
 * What a read-only git command prints, without its last newline; undefined if git, the project or the answer is
 * missing.
 */
export function askGit(machine: Machine, folder: string, ...args: string[]): string | undefined {
  const checkout = nearestCheckout(folder)
  if (checkout && holdsHome(machine, checkout.worktree)) return undefined
  const { status, stdout } = spawnSync('git', args, {
    cwd: folder,
    env: gitEnv(machine),
    encoding: 'utf8',
    maxBuffer: 1 << 28,
    windowsHide: true,
  })
  return status === 0 ? stdout.replace(/\n$/, '') : undefined
}
