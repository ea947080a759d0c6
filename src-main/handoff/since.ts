import type { GitState } from '../record/record.ts'
import { askGit } from '../system/git.ts'
import type { Machine } from '../system/machine.ts'
import { redact } from '../system/secrets/redact.ts'
import { clip, count } from '../system/text.ts'
import type { Brief } from '../views/brief.ts'
import type { Revision } from './revisions.ts'

type Position = Pick<GitState, 'branch' | 'head'>

/** Activity this soon after a commit is only the end of the same turn, not further work. */
const finishingMs = 120_000

function commitsIn(machine: Machine, cwd: string, ...range: string[]): string | undefined {
  const total = Number(askGit(machine, cwd, 'rev-list', '--count', ...range, '--'))
  if (!total) return undefined
  const log = askGit(machine, cwd, 'log', '-3', '--no-show-signature', '--format=%h %s', ...range, '--') ?? ''
  const newest = log.split('\n').map((line) => clip(redact(line), 70))
  return `${count(total, 'commit')} (${newest.join('; ')}${total > newest.length ? '; …' : ''})`
}

function headMoves(machine: Machine, cwd: string, then: string, now: string): string[] {
  if (then.startsWith(now) || now.startsWith(then)) return []
  const moved = `HEAD went from ${then.slice(0, 7)} to ${now.slice(0, 7)}`
  if (askGit(machine, cwd, 'cat-file', '-e', `${then}^{commit}`) === undefined) {
    return [`${moved}, and this repository does not have the former`]
  }
  const gained = commitsIn(machine, cwd, `${then}..HEAD`)
  const lost = commitsIn(machine, cwd, `HEAD..${then}`)
  return [[moved, gained && `gaining ${gained}`, lost && `losing ${lost}`].filter(Boolean).join(', ')]
}

/** How the repository moved since a revision or, without one, since the record ends. Null if it did not. */
export function repositoryMoves(machine: Machine, brief: Brief, now: Position, since?: Revision): string | null {
  const { branch, head } = since?.moment ?? { branch: brief.branch, head: null }
  const moves: string[] = []
  if (branch && branch !== 'HEAD' && now.head && branch !== now.branch) {
    moves.push(`the branch was ${branch} and is ${now.branch ?? 'detached'} now`)
  }
  if (head && now.head) moves.push(...headMoves(machine, brief.cwd, head, now.head))
  if (!since && now.head && brief.lastActiveAt) {
    // A record does not say where HEAD stood, but a commit says when it was made.
    const later = commitsIn(machine, brief.cwd, `--since=${isoSecondAfter(brief.lastActiveAt)}`, 'HEAD')
    if (later) moves.push(`it gained ${later}`)
  }
  return moves.length > 0 ? `The repository has moved since the handoff: ${moves.join('; ')}.` : null
}

const isoSecondAfter = (time: number): string => `${new Date(time + 1000).toISOString().slice(0, 19)}Z`

/** What the session did after a revision was committed. Null if nothing. */
export function laterWork(brief: Brief, { moment, committedAt }: Revision): string | null {
  const commands = brief.commands.slice(moment.commands).filter(({ command }) => !/\bbaton\b/.test(command))
  const amounts: [number, string][] = [
    [brief.instructions.length - moment.instructions, 'more instruction'],
    [commands.length, 'more command'],
    [brief.filesChanged.length - moment.filesChanged, 'more changed file'],
  ]
  const work = amounts.filter(([amount]) => amount > 0).map(([amount, noun]) => count(amount, noun))
  if (work.length === 0 && (brief.lastActiveAt ?? 0) < committedAt + finishingMs) return null
  const what = work.length > 0 ? ` (${work.join(', ')})` : ''
  return `This handoff is older than the session's last work${what}. Where they differ, the brief is right.`
}
