import { existsSync } from 'node:fs'
import type { CommitMade } from '../../brief/activity.ts'
import type { Brief } from '../../brief/brief.ts'
import { askGit } from '../../system/git.ts'
import type { Machine } from '../../system/machine.ts'

export interface Commit extends CommitMade {
  /** Null where this repository does not have it, so that only the record tells. */
  pushed: boolean | null
}

const mostSearched = '1000'
const daySeconds = 86_400

/** Asks the repository for the hash of a quiet commit, and which commits a remote has. */
export function findCommits(machine: Machine, { cwd, startedAt }: Brief, made: CommitMade[]): Commit[] {
  const since = startedAt ? [`--since=@${Math.max(0, Math.floor(startedAt / 1000) - daySeconds)}`] : []
  const log = (...revisions: string[]): string[] =>
    made.length > 0 && existsSync(cwd)
      ? (askGit(
          machine,
          cwd,
          'log',
          '-n',
          mostSearched,
          '--no-show-signature',
          '--format=%H %s',
          ...since,
          ...revisions,
          '--',
        )?.split('\n') ?? [])
      : []
  const known = log('HEAD', '--branches', '--remotes')
  const unpushed = new Set(known.length > 0 ? log('HEAD', '--branches', '--not', '--remotes') : [])
  return made.map((commit) => {
    const { sha, subject } = commit
    // A rebase gives a commit a new hash, and keeps its subject.
    const found =
      known.find((one) => sha && one.startsWith(sha)) ??
      known.find((one) => subject && one.slice(one.indexOf(' ') + 1) === subject)
    if (!found) return { ...commit, pushed: null }
    const length = sha && found.startsWith(sha) ? sha.length : 7
    return {
      ...commit,
      sha: found.slice(0, length),
      subject: found.slice(found.indexOf(' ') + 1),
      pushed: !unpushed.has(found),
    }
  })
}
