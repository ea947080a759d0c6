import type { AgentId } from '../agents/agent.ts'
import { pictureOnly } from '../agents/authorship.ts'
import type { Ending } from '../agents/events.ts'
import { redact } from '../system/secrets.ts'
import { clip, oneLine } from '../system/text.ts'
import type { Brief, Check, Command, Instruction, Ref, SubagentWork } from './brief.ts'
import { checksIn, writesIn } from './checks.ts'
import type { Digest, Work } from './digest.ts'
import { absolutePath, briefPath } from './paths.ts'

export interface Digested {
  id: string
  digest: Digest
  skippedLines: number
}

/** An entry's number, after its subagent's id if it has a transcript of its own. */
export const refOf = (at: number, subagent?: string): Ref => (subagent ? `${subagent}:${at}` : String(at))

function remembering<T>(compute: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>()
  return (key) => known.get(key) ?? (known.set(key, compute(key)).get(key) as T)
}

export const isEdit = (work: Work): boolean => work.outcome === 'passed' && !!work.files && !work.keeps

export function titleOf(digest: Digest): string | null {
  const live = digest.instructions.filter(({ at, text }) => digest.isLive(at) && text !== pictureOnly)
  const text = digest.about.title ?? (live.find(({ kind }) => kind !== 'shell') ?? live[0])?.text
  return text ? clip(oneLine(redact(clip(text, 4000))), digest.about.title ? 200 : 80) : null
}

export function endingOf({ ending }: Digest): Ending {
  return ending.message ? { ...ending, message: clip(redact(ending.message), 500) } : ending
}

/** Lists work. Commands and paths repeat by the thousand, so each is redacted or made relative once. */
class Lister {
  readonly redacted = remembering(redact)
  readonly #pathsIn = remembering((cwd) => remembering((file) => redact(briefPath(cwd, file))))

  files(work: Work[], cwd?: string): string[] {
    const files = new Set<string>()
    for (const edit of work) {
      if (!isEdit(edit)) continue
      for (const file of edit.files ?? []) {
        files.add(cwd === undefined ? this.#pathsIn(edit.cwd)(file) : this.#pathsIn(cwd)(absolutePath(edit.cwd, file)))
      }
    }
    return [...files]
  }

  commands(work: Work[], subagent?: string): Command[] {
    return work
      .filter(({ command }) => command !== undefined)
      .map(({ command = '', outcome, at }) => ({ command: this.redacted(command), outcome, ref: refOf(at, subagent) }))
  }
}

/** When subagents last edited each file. An edit whose time is not recorded may have come at any time. */
function subagentEdits(subagents: Digested[], cwd: string, lister: Lister): [file: string, time: number][] {
  const times = new Map<string, number>()
  for (const edit of subagents.flatMap(({ digest }) => digest.work.filter(isEdit))) {
    for (const file of lister.files([edit], cwd))
      times.set(file, Math.max(times.get(file) ?? 0, edit.time ?? Number.POSITIVE_INFINITY))
  }
  return [...times]
}

/** The last run of each check, in order of running. An edit that a rewind abandoned may still be on disk, so it counts. */
function checksOf(main: Digest, subagents: Digested[], lister: Lister): Check[] {
  const runsIn = remembering(checksIn)
  const beside = subagentEdits(subagents, main.about.cwd ?? '', lister)
  const writtenBy = remembering(writesIn)
  const editedLater = new Set<string>()
  const seen = new Set<string>()
  const checks: Check[] = []
  for (const work of main.work.toReversed()) {
    const { command, outcome, at, time = 0, by } = work
    if (isEdit(work)) for (const file of lister.files([work])) editedLater.add(file)
    if (command === undefined || outcome === 'rejected') continue
    const runs = runsIn(command)
    const run = !by && main.isLive(at) && runs.findLast(({ name }) => !seen.has(name))
    const editedSince = run ? [...editedLater] : []
    // A command that edits and then checks leaves its own check fresh, but no earlier one.
    for (const file of writtenBy(command)) editedLater.add(lister.redacted(file))
    if (!run) continue
    for (const { name } of runs) seen.add(name)
    const editedBeside = beside.filter(([, editedAt]) => editedAt >= time).map(([file]) => file)
    checks.push({
      kind: run.kind,
      command: lister.redacted(command),
      outcome: runs.every(({ decides }) => decides) ? outcome : 'unknown',
      ref: refOf(at),
      editedSince: [...new Set([...editedSince, ...editedBeside])].sort(),
    })
  }
  return checks.reverse()
}

function subagentsOf(main: Digest, subagents: Digested[], lister: Lister): SubagentWork[] {
  const inline = Map.groupBy(
    main.work.filter(({ by }) => by),
    ({ by }) => by as string,
  )
  const describe = (text: string | undefined): string | null => (text ? redact(text) : null)
  return [
    ...[...inline].map(([id, work]) => ({
      id,
      description: null,
      filesChanged: lister.files(work),
      commands: lister.commands(work),
    })),
    ...subagents.map(({ id, digest }) => ({
      id,
      description: describe(digest.about.title ?? main.subagents.get(id)),
      filesChanged: lister.files(digest.work),
      commands: lister.commands(digest.work, id),
    })),
  ]
}

function instructionsOf(digest: Digest): Instruction[] {
  return digest.instructions
    .filter(({ at }) => digest.isLive(at))
    .map(({ text, kind, at, question, inheritedFrom }) => ({
      text: redact(text),
      kind,
      ref: refOf(at),
      ...(question && { question: redact(question) }),
      ...(inheritedFrom && { inheritedFrom }),
    }))
}

function sum(numbers: (number | null)[]): number | null {
  return numbers.reduce((total, number) => (number === null ? total : (total ?? 0) + number), null)
}

export function buildBrief(agent: AgentId, { id, digest, skippedLines }: Digested, subagents: Digested[]): Brief {
  const lister = new Lister()
  const { about, lastReply } = digest
  const own = digest.work.filter(({ at, by }) => !by && digest.isLive(at))
  const memories = own.filter(({ keeps, outcome }) => keeps === 'memory' && outcome === 'passed')
  const inOrder = subagents.toSorted((a, b) => (a.digest.startedAt ?? 0) - (b.digest.startedAt ?? 0))
  return {
    id,
    agent,
    title: titleOf(digest),
    cwd: about.cwd ?? '',
    branch: about.branch ?? null,
    model: about.model ?? null,
    startedAt: digest.startedAt,
    lastActiveAt: digest.lastActiveAt,
    instructions: instructionsOf(digest),
    unsure: digest.unsure
      .filter(({ at }) => digest.isLive(at))
      .map(({ text, source, at }) => ({ text: redact(text), source, ref: refOf(at) })),
    filesChanged: lister.files(own),
    memoryFiles: [...new Set(memories.flatMap(({ cwd, files = [] }) => files.map((file) => absolutePath(cwd, file))))],
    commands: lister.commands(own),
    checks: checksOf(digest, inOrder, lister),
    commits: own.flatMap(({ commit, at }) => (commit ? { sha: commit, ref: refOf(at) } : [])),
    subagents: subagentsOf(digest, inOrder, lister),
    todos: digest.todos.map(({ text, status }) => ({ text: redact(text), status })),
    lastReply: lastReply ? { text: redact(lastReply.value), ref: refOf(lastReply.at) } : null,
    compactions: digest.compactions.filter((at) => digest.isLive(at)).length,
    contextTokens: digest.contextTokens,
    contextWindow: about.contextWindow ?? null,
    tokens: {
      main: digest.tokens,
      subagents: sum([digest.inlineTokens, ...subagents.map((one) => one.digest.tokens)]),
    },
    ending: endingOf(digest),
    skippedLines: subagents.reduce((total, one) => total + one.skippedLines, skippedLines),
  }
}
