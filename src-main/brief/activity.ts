import type { CallEvent, Todo } from '../agents/events.ts'
import type { Brief, Ref } from './brief.ts'
import { type CallRecord, type Digest, type Digested, refOf, todoKey } from './digest.ts'
import { isPlainLook, type Lister, pathInCommand } from './lister.ts'
import { briefPath } from './paths.ts'
import { filesLookedAt, gitWords, onlyLooks, type Step } from './shell.ts'

/** What an agent wrote: a `reply` that ended a turn, a `remark` on the way, a `summary`, or a subagent's `conclusion`. */
export interface AgentText {
  kind: 'reply' | 'remark' | 'summary' | 'conclusion'
  ref: Ref
  text: string
  /** For a conclusion: what the subagent was for. */
  description?: string
}

export interface CommitMade {
  /** Null after `git commit -q`, which prints none. */
  sha: string | null
  subject: string
  /** A `git push` passed afterwards. */
  pushFollowed: boolean
  bySubagent: boolean
}

/** The agent's side of a session, which a packet carries beside the brief. It is not redacted yet. */
export interface Activity {
  /** In order. Of the summaries only the last, and of the remarks only the latest. */
  said: AgentText[]
  commits: CommitMade[]
  /** Pull requests and issues, in the order in which they first appear. */
  links: string[]
  /** Commands that were left running. */
  jobs: { ref: Ref; command: string }[]
  /** What the session and its subagents changed, also plainly by shell, the latest first. */
  files: string[]
  /** What it read, by tool or plainly by shell, the latest first. */
  filesRead: string[]
  /** Each with the place and time at which it last changed. */
  openTodos: (Todo & { ref: Ref | null; time: number | null })[]
  /** The last calls, with their input and output. The catalog reads them from the transcript's end. */
  calls: CallEvent[]
}

/** The little that a stored brief holds of the agent's side, for a session whose transcript is gone. */
export function activityIn({ lastReply, commits, filesChanged, subagents, todos }: Brief): Activity {
  return {
    said: lastReply ? [{ kind: 'reply', ...lastReply }] : [],
    commits: commits.map(({ sha }) => ({ sha, subject: '', pushFollowed: false, bySubagent: false })),
    links: [],
    jobs: [],
    files: [...new Set([...filesChanged.toReversed(), ...subagents.flatMap((work) => work.filesChanged)])],
    filesRead: [],
    openTodos: todos.flatMap((todo) => (todo.status === 'completed' ? [] : { ...todo, ref: null, time: null })),
    calls: [],
  }
}

const mostRemarks = 200

function saidIn(main: Digest, subagents: Digested[]): AgentText[] {
  const live = <Item extends { at: number }>(items: Item[]): Item[] => items.filter(({ at }) => main.isLive(at))
  const replies = live(main.replies).flatMap(({ at, text, endsTurn }, index, all) => {
    const kind = endsTurn || index === all.length - 1 ? 'reply' : 'remark'
    return kind === 'reply' || index >= all.length - mostRemarks ? { kind, at, text } : []
  })
  const reported = live(main.conclusions)
  // A subagent's last reply is its report, where the session's own record does not hold that.
  const last = subagents.flatMap(({ id, digest: { lastReply, lastActiveAt, about, ending } }) => {
    const isReported = reported.some(({ text }) => lastReply && text.includes(lastReply.text.trim().slice(0, 200)))
    if (!lastReply || isReported || ending.kind !== 'answered') return []
    const at = main.work.findLast(({ time = 0 }) => time <= (lastActiveAt ?? 0))?.at ?? main.instructions[0]?.at ?? 1
    return { at, text: lastReply.text, description: about.title ?? main.subagents.get(id) }
  })
  return [
    ...replies,
    ...live(main.summaries)
      .slice(-1)
      .map((summary) => ({ ...summary, kind: 'summary' })),
    ...[...reported, ...last].map((conclusion) => ({ ...conclusion, kind: 'conclusion' })),
  ]
    .sort((a, b) => a.at - b.at)
    .map(({ at, ...rest }) => ({ ...rest, ref: refOf(at) }) as AgentText)
}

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

function commitsBy(work: CallRecord, steps: Step[]): Pick<CommitMade, 'sha' | 'subject'>[] {
  if (work.printed?.commits) return work.printed.commits
  const commits = steps.filter((step) => gitWords(step)[0] === 'commit' && !step.words.includes('--dry-run'))
  const quiet = commits.filter(({ words }) => words.some((word) => /^(?:-[a-z]*q|--quiet)/.test(word)))
  const made = work.commit ? commits.slice(-1) : work.outcome === 'passed' ? quiet : []
  return made
    .map((step) => ({ sha: work.commit ?? null, subject: subjectOf(step, work.command ?? '') }))
    .filter(({ sha, subject }) => sha ?? subject)
}

function commitsIn(all: CallRecord[], own: Set<CallRecord>, lister: Lister): CommitMade[] {
  const commits = new Map<string, CommitMade>()
  for (const work of all) {
    if (!work.commit && !/commit|push/.test(work.command ?? '')) continue
    const { steps } = lister.judged(work)
    for (const commit of commitsBy(work, steps)) {
      // An amended commit keeps its subject, and replaces the first.
      const key = commit.subject || (commit.sha as string)
      commits.delete(key)
      commits.set(key, { ...commit, pushFollowed: false, bySubagent: !own.has(work) })
    }
    const pushes = steps.some(
      (step) =>
        gitWords(step)[0] === 'push' && !step.words.includes('--dry-run') && (step.decides || work.printed?.pushed),
    )
    if (pushes && work.outcome === 'passed') for (const commit of commits.values()) commit.pushFollowed = true
  }
  return [...commits.values()]
}

function filesIn(all: CallRecord[], cwd: string, lister: Lister): string[] {
  const files = all.toReversed().flatMap((work) => {
    if (work.command === undefined) return lister.files([work], cwd)
    if (isPlainLook(work)) return []
    const { steps, runs } = lister.judged(work)
    return work.outcome === 'passed' && runs.length === 0
      ? steps.flatMap((step) => lister.written(work, step, cwd))
      : []
  })
  return [...new Set(files)]
}

const mostFilesRead = 80

function filesReadIn({ reads, about: { cwd = '' } }: Digest, own: CallRecord[], lister: Lister): string[] {
  const byShell = own.slice(-10 * mostFilesRead).flatMap((work) =>
    lister
      .judged(work)
      .steps.flatMap(filesLookedAt)
      .map((file) => [pathInCommand(work, file), work.at] as const),
  )
  const files = [...reads, ...byShell]
    .sort(([, a], [, b]) => b - a)
    .map(([file]) => file)
    .filter((file) => !/[$*]|\.(?:log|output)$/.test(file))
  return [
    ...new Set(
      [...new Set(files)].slice(0, mostFilesRead).map((file) => (file.startsWith('~') ? file : briefPath(cwd, file))),
    ),
  ]
}

export function buildActivity({ digest }: Digested, subagents: Digested[], lister: Lister): Activity {
  const live = digest.work.filter(({ at }) => digest.isLive(at))
  const own = live.filter(({ by }) => !by)
  const all = [...live, ...subagents.flatMap((one) => one.digest.work)].sort((a, b) => (a.time ?? 0) - (b.time ?? 0))
  const isJob = (work: CallRecord): boolean =>
    work.running ??
    (work.outcome === 'passed' &&
      !!work.command?.includes('&') &&
      lister.judged(work).steps.some((step) => step.background && !onlyLooks(step)))
  return {
    said: saidIn(digest, subagents),
    commits: commitsIn(all, new Set(own), lister),
    links: [...new Set([...digest.links, ...all.flatMap(({ printed }) => printed?.links ?? [])])],
    jobs: own.flatMap((work) => (work.command && isJob(work) ? { ref: refOf(work.at), command: work.command } : [])),
    files: filesIn(all, digest.about.cwd ?? '', lister),
    filesRead: filesReadIn(digest, own, lister),
    openTodos: digest.todos.flatMap((todo) => {
      const { at = 1, time = null } = digest.todoTimes.get(todoKey(todo)) ?? {}
      return todo.status === 'completed' ? [] : { ...todo, ref: refOf(at), time }
    }),
    calls: [],
  }
}
