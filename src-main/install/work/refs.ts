import type { Work } from '../../checkpoints/manifest.ts'
import type { Git } from '../../git/git.ts'
import { listBranches, listStashes } from '../../git/refs.ts'
import { readOperation } from '../../git/status.ts'
import type { BranchChange } from '../../journal/checkouts.ts'

type Stashes = NonNullable<NonNullable<Work['git']>['stashes']>

/**
 * A branch for `commit`: the wanted one if that is free, or is only behind and not checked out. Otherwise a new one,
 * named after `stem`.
 */
export function chooseBranch(git: Git, wanted: string | null | undefined, commit: string, stem: string): BranchChange {
  const local = listBranches(git)
  const stale = local.find(({ name, worktree }) => name === wanted && !worktree)
  // Git does not list a branch as checked out while it is being rebased.
  const isIdle = (): boolean => readOperation(git)?.branch !== wanted
  if (stale && git.isAncestor(stale.commit, commit) && isIdle()) return { name: stale.name, commit, was: stale.commit }
  const usable = (name: string): boolean =>
    !name.startsWith('-') &&
    !local.some(({ name: other }) => `${other}/`.startsWith(`${name}/`) || name.startsWith(`${other}/`)) &&
    git.ask('check-ref-format', '--branch', name) === name
  const names = [wanted, ...Array.from({ length: 100 }, (_, n) => `${stem}${n ? `-${n + 1}` : ''}`)]
  return { name: names.find((name) => name && usable(name)) ?? stem, commit }
}

/** The checkpoint's other branches and stashes that the repository lacks. */
export function planRefs(git: Git, { git: refs }: Work, id: string): { branches: BranchChange[]; stashes: Stashes } {
  const isOnBranch = (commit: string): boolean =>
    Boolean(git.ask('for-each-ref', '--count=1', '--contains', commit, 'refs/heads', 'refs/remotes', 'refs/tags'))
  const stashed = refs?.stashes ? listStashes(git).map(({ commit }) => commit) : []
  return {
    branches: (refs?.branches ?? []).flatMap(({ name, commit }, at) =>
      isOnBranch(commit) ? [] : chooseBranch(git, name, commit, `baton-${id}-branch${at + 1}`),
    ),
    stashes: (refs?.stashes ?? []).filter(({ commit }) => !stashed.includes(commit)),
  }
}
