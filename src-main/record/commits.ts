import type { Printed } from '../agents/events.ts'
import type { Commands } from './commands.ts'
import { type CallRecord, refOf } from './digest.ts'
import type { CommitMade } from './record.ts'
import { gitWords, type Step } from './shell.ts'

/** The first line of a commit's message, which agents give after `-m`, often as a here-document. */
function subjectOf(step: Step, command: string): string {
  const words = gitWords(step)
  const given = words.find(
    (word, index) => /^(?:-[a-z]*m|--message)$/.test(words[index - 1] ?? '') || /^--message=/.test(word),
  )
  const message =
    given?.replace(/^--message=/, '') ?? (words.includes('-') ? command.slice(command.indexOf('commit')) : '')
  const lines = message.split('\n').map((line) => line.trim())
  return (/<<-?\s*['"]?\w/.test(lines[0] ?? '') ? lines[1] : lines[0]) ?? ''
}

function commitsBy(
  work: CallRecord,
  steps: Step[],
  printed: Printed | undefined,
): Pick<CommitMade, 'sha' | 'subject'>[] {
  if (printed?.commits) return printed.commits
  const commits = steps.filter((step) => gitWords(step)[0] === 'commit' && !step.words.includes('--dry-run'))
  const quiet = commits.filter(({ words }) => words.some((word) => /^(?:-[a-z]*q|--quiet)/.test(word)))
  // With its output hidden, a commit is known only from the exit code.
  const hidden = commits.filter((step) => quiet.includes(step) || step.decides)
  const made = work.commit ? commits.slice(-1) : work.outcome === 'passed' ? hidden : []
  return made
    .map((step) => ({ sha: work.commit ?? null, subject: subjectOf(step, work.command ?? '') }))
    .filter(({ sha, subject }) => sha ?? subject)
}

/** The commits that these calls made, in order. `isOwn` tells the main agent's calls. */
export function commitsIn(all: CallRecord[], isOwn: (call: CallRecord) => boolean, commands: Commands): CommitMade[] {
  const commits = new Map<string, CommitMade>()
  for (const work of all) {
    if (!work.commit && !/commit|push/.test(work.command ?? '')) continue
    const steps = commands.steps(work.command ?? '')
    const printed = commands.printed(work)
    for (const commit of commitsBy(work, steps, printed)) {
      // An amended commit replaces the one that had its subject.
      const amended =
        /--amend/.test(work.command ?? '') && [...commits].findLast(([, one]) => one.subject === commit.subject)
      if (amended) commits.delete(amended[0])
      const key = commit.sha ?? commit.subject
      commits.delete(key)
      commits.set(key, { ...commit, ref: refOf(work.at), pushFollowed: false, bySubagent: !isOwn(work) })
    }
    const pushes = steps.some(
      (step) => gitWords(step)[0] === 'push' && !step.words.includes('--dry-run') && (step.decides || printed?.pushed),
    )
    if (pushes && work.outcome === 'passed') for (const commit of commits.values()) commit.pushFollowed = true
  }
  return [...commits.values()]
}
