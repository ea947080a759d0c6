import type { Git } from '../../git/git.ts'
import { listBranches, listStashes } from '../../git/refs.ts'
import type { GitOperation } from '../../git/status.ts'
import { isSecretFile } from '../../system/secrets/scan.ts'
import { limits, type Omission, type TreeWork } from '../manifest.ts'
import type { Evidence } from './evidence.ts'

type Refs = Required<Pick<NonNullable<TreeWork['git']>, 'branches' | 'stashes'>>

/** Git keeps whole seconds, and an agent writes its first record a moment after it starts. */
const slackMs = 2000

const pathsIn = (git: Git, ...range: string[]): Promise<string[]> =>
  git.entries([
    'log',
    '--format=',
    '--name-only',
    '--no-renames',
    '--no-show-signature',
    '--root',
    '-m',
    '-z',
    ...range,
  ])

/** The commits that a stopped rebase has yet to replay, or the other parents of a stopped merge. */
export function branchesOfOperation(git: Git, operation?: GitOperation & { branch?: string }): Refs['branches'] {
  if (operation?.branch) return [{ name: operation.branch, commit: operation.commit }]
  if (operation?.name !== 'merge') return []
  const local = listBranches(git)
  return [operation.commit, ...(operation.others ?? [])].map((commit) => ({
    name: local.find((branch) => branch.commit === commit)?.name ?? `merged-${commit.slice(0, 7)}`,
    commit,
  }))
}

/**
 * The stashes and unpushed branches that date from the session's time. Those that its git commands name, or that change
 * one of its `paths`, are its own. The rest may be private, and are only named. `trees` have their commits carried already.
 */
export async function findOwnRefs(
  git: Git,
  head: string,
  { startedAt, gitWords }: Evidence,
  { paths, trees }: { paths: ReadonlySet<string>; trees: string[] },
): Promise<Refs & { omitted: Omission[] }> {
  const found: Refs & { omitted: Omission[] } = { branches: [], stashes: [], omitted: [] }
  const isRecent = ({ at }: { at: number }): boolean => startedAt !== null && at >= startedAt - slackMs
  const omit = (path: string, why: Omission['why']): number => found.omitted.push({ path, why })
  for (const { name, commit, worktree } of listBranches(git).filter(isRecent)) {
    // A branch that another worktree has checked out is usually another session's.
    if (commit === head || (worktree && (trees.includes(worktree) || !gitWords.has(name)))) continue
    const changed = await pathsIn(git, commit, '--not', head, '--remotes')
    if (changed.length === 0) continue
    if (!gitWords.has(name) && !changed.some((path) => paths.has(path))) omit(`branch ${name}`, 'not-its-own')
    else if (found.branches.length >= limits.refs / 2) omit(`branch ${name}`, 'too-many')
    else found.branches.push({ name, commit })
  }
  for (const { name, commit, message, parents } of listStashes(git).filter(isRecent)) {
    const changed = await pathsIn(git, '--first-parent', '--no-walk', commit)
    const untracked = parents[2] ? await pathsIn(git, '--no-walk', parents[2]) : []
    if (!gitWords.has('stash') && ![...changed, ...untracked].some((path) => paths.has(path))) omit(name, 'not-its-own')
    else if (untracked.some(isSecretFile)) omit(name, 'secret')
    else if (found.stashes.length >= limits.refs) omit(name, 'too-many')
    else found.stashes.unshift({ commit, message: message.slice(0, 1000) })
  }
  return found
}
