import { existsSync } from 'node:fs'
import type { SessionRecord } from '../record/record.ts'
import { askGit } from '../system/git.ts'
import type { Machine } from '../system/machine.ts'
import type { Commit } from '../views/packet/source.ts'

const mostSearched = '1000'
const dayMs = 86_400_000
/** A record has the time at which a call began, and a commit's hooks may run for a while after that. */
const finishingMs = 60_000

interface Logged {
  sha: string
  time: number
  subject: string
}

/**
 * A session's commits, oldest first. Git gives the hash of a quiet commit, their order and what a remote has. It also
 * has the commits that the record misses, such as those of a script.
 */
export function findCommits(machine: Machine, { cwd, startedAt, endedAt, commits: made }: SessionRecord): Commit[] {
  const since = startedAt ? [`--since=@${Math.max(0, Math.floor((startedAt - dayMs) / 1000))}`] : []
  function log(...revisions: string[]): Logged[] {
    const args = ['log', '-n', mostSearched, '--date-order', '--no-show-signature', '--format=%H %ct %s', ...since]
    const text = (existsSync(cwd) && askGit(machine, cwd, ...args, ...revisions, '--')) || ''
    return [...text.matchAll(/^(\w+) (\d+) ?(.*)/gm)].map(([, sha = '', time, subject = '']) => ({
      sha,
      time: Number(time) * 1000,
      subject,
    }))
  }
  const known = log('HEAD', '--branches', '--remotes')
  const unpushed = new Set(
    known.length > 0 ? log('HEAD', '--branches', '--not', '--remotes').map(({ sha }) => sha) : [],
  )
  const found = new Map<string, Commit>()
  const lost: Commit[] = []
  for (const { ref: _, ...commit } of made.toReversed()) {
    const { sha, subject } = commit
    // A rebase gives a commit a new hash, and keeps its subject.
    const logged =
      known.find((one) => sha && one.sha.startsWith(sha)) ?? known.find((one) => subject && one.subject === subject)
    if (!logged) lost.unshift({ ...commit, pushed: null, isOnRecord: true })
    else {
      const length = sha && logged.sha.startsWith(sha) ? sha.length : 7
      const shown = { sha: logged.sha.slice(0, length), subject: logged.subject, pushed: !unpushed.has(logged.sha) }
      found.set(logged.sha, { ...commit, ...shown, isOnRecord: true })
    }
  }
  const during = startedAt && endedAt && known.length > 0 ? log('--first-parent', 'HEAD') : []
  for (const { sha, time, subject } of during) {
    if (found.has(sha) || time < (startedAt ?? 0) || time > (endedAt ?? 0) + finishingMs) continue
    const pushed = !unpushed.has(sha)
    found.set(sha, { sha: sha.slice(0, 7), subject, pushed, pushFollowed: false, bySubagent: false, isOnRecord: false })
  }
  return [...lost, ...known.flatMap(({ sha }) => found.get(sha) ?? []).reverse()]
}
