import type { AgentId } from '../agents/agent.ts'
import { remembering } from '../system/remembering.ts'
import { Commands } from './commands.ts'
import { commitsIn } from './commits.ts'
import { type CallRecord, type Digest, type Digested, refOf, todoKey } from './digest.ts'
import { latestChecks } from './latest-checks.ts'
import { absolutePath, briefPath, pathInCommand } from './paths.ts'
import { mayLink } from './printed.ts'
import type { AgentText, Command, Instruction, SessionRecord, SubagentWork, Write } from './record.ts'
import { filesLookedAt, isReadOnlyStep } from './shell.ts'
import { isDelegation } from './tools.ts'
import { writesOf } from './writes.ts'

function saidIn(main: Digest, subagents: Digested[]): AgentText[] {
  const live = <Item extends { at: number }>(items: Item[]): Item[] => items.filter(({ at }) => main.isLive(at))
  const replies = live(main.replies).map(({ at, text, endsTurn }, index, all) => ({
    kind: endsTurn || index === all.length - 1 ? 'reply' : 'remark',
    at,
    text,
  }))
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

const mostFilesRead = 80

function filesReadIn({ reads, about: { cwd = '' } }: Digest, own: CallRecord[], commands: Commands): string[] {
  const byShell = own.slice(-10 * mostFilesRead).flatMap((work) =>
    commands
      .steps(work.command ?? '')
      .flatMap(filesLookedAt)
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

function commandsIn(calls: CallRecord[], commands: Commands, subagent?: string): Command[] {
  return calls
    .filter(({ command }) => command !== undefined)
    .map((call) => ({
      command: call.command ?? '',
      outcome: commands.outcomeOf(call),
      ref: refOf(call.at, subagent),
    }))
}

const pathsByTools = (writes: Write[]): string[] => [
  ...new Set(writes.flatMap(({ path, by }) => (by === 'tool' ? path : []))),
]

function instructionsOf(digest: Digest): Instruction[] {
  return digest.instructions
    .filter(({ at }) => digest.isLive(at))
    .map(({ text, kind, at, question, inheritedFrom, unseen }) => ({
      text,
      kind,
      ref: refOf(at),
      ...(question && { question }),
      ...(inheritedFrom && { inheritedFrom }),
      ...(unseen && { unseen }),
    }))
}

function countRunning(main: Digest, own: CallRecord[], subagents: Digested[]): number {
  const launched = own.filter(({ tool, running }) => running && isDelegation(tool))
  const outlasting = subagents.filter(
    ({ digest }) => digest.ending.kind === 'mid-turn' && (digest.lastActiveAt ?? 0) > (main.lastActiveAt ?? 0),
  )
  return Math.max(launched.length, outlasting.length)
}

function sum(numbers: (number | null)[]): number | null {
  return numbers.reduce((total, number) => (number === null ? total : (total ?? 0) + number), null)
}

export function buildRecord(agent: AgentId, main: Digested, others: Digested[]): SessionRecord {
  const { id, digest, skippedLines } = main
  const { about, lastReply } = digest
  const cwd = about.cwd ?? ''
  const subagents = others.toSorted((a, b) => (a.digest.startedAt ?? 0) - (b.digest.startedAt ?? 0))
  const bySubagents = new Map<object, Digested>(
    subagents.flatMap((one) => one.digest.work.map((call) => [call, one] as const)),
  )
  const commands = new Commands((call) => (bySubagents.get(call) ?? main).readOutput(call))
  const isLive = (call: CallRecord): boolean => bySubagents.has(call) || digest.isLive(call.at)
  const isOwn = (call: CallRecord): boolean => !call.by && !bySubagents.has(call) && digest.isLive(call.at)
  const all =
    bySubagents.size > 0
      ? [main, ...subagents].flatMap((one) => one.digest.work).sort((a, b) => (a.time ?? 0) - (b.time ?? 0))
      : digest.work
  const own = digest.work.filter(isOwn)
  const memories = own.filter(({ ownFile, outcome }) => ownFile === 'memory' && outcome === 'passed')

  // The session's folder may have moved. A subagent in a folder of its own is seen from the session's.
  const folders = new Set(digest.work.map((call) => call.cwd))
  const pathsFrom = remembering((folder: string) => remembering((file: string) => briefPath(folder, file)))
  const writesIn = (calls: CallRecord[]): Write[] =>
    calls.flatMap((call) =>
      writesOf(call).map((file) => ({
        path: pathsFrom(folders.has(call.cwd) || cwd === '' ? call.cwd : cwd)(file),
        source: { call, ref: refOf(call.at, bySubagents.get(call)?.id), file },
        by: call.command === undefined ? 'tool' : 'shell',
        isOwn: isOwn(call),
      })),
    )
  const workOf = (subagent: string, calls: CallRecord[], description?: string, prefix?: string): SubagentWork => ({
    id: subagent,
    description: description || null,
    filesChanged: pathsByTools(writesIn(calls)),
    commands: commandsIn(calls, commands, prefix),
  })
  const inline = Map.groupBy(
    digest.work.filter(({ by }) => by),
    ({ by }) => by as string,
  )
  const isJob = ({ running, outcome, command = '' }: CallRecord): boolean =>
    running ??
    (outcome === 'passed' &&
      command.includes('&') &&
      commands.steps(command).some((step) => step.background && !isReadOnlyStep(step)))
  // Only a packet needs these two, so a brief does not pay for them.
  let said: AgentText[] | undefined
  let filesRead: string[] | undefined
  return {
    id,
    agent,
    title: digest.title,
    isNamed: digest.givenTitle !== undefined,
    cwd,
    branch: about.branch ?? null,
    model: about.model ?? null,
    startedAt: digest.startedAt,
    lastActiveAt: digest.lastActiveAt,
    endedAt:
      digest.lastActiveAt && Math.max(digest.lastActiveAt, ...subagents.map((one) => one.digest.lastActiveAt ?? 0)),
    instructions: instructionsOf(digest),
    unsure: digest.unsure
      .filter(({ at }) => digest.isLive(at))
      .map(({ text, source, at }) => ({ text, source, ref: refOf(at) })),
    get said() {
      said ??= saidIn(digest, subagents)
      return said
    },
    calls: all,
    writes: writesIn(all),
    get filesRead() {
      filesRead ??= filesReadIn(digest, own, commands)
      return filesRead
    },
    memoryFiles: [...new Set(memories.flatMap(({ cwd, files = [] }) => files.map((file) => absolutePath(cwd, file))))],
    commands: commandsIn(own, commands),
    checks: latestChecks(digest, subagents, commands),
    commits: commitsIn(all.filter(isLive), isOwn, commands),
    links: [
      ...new Set([
        ...digest.links,
        ...all.flatMap((call) => (isLive(call) && mayLink(call.command ?? '') && commands.printed(call)?.links) || []),
      ]),
    ],
    jobs: own.flatMap((call) => (call.command && isJob(call) ? { ref: refOf(call.at), command: call.command } : [])),
    subagents: [
      ...[...inline].map(([subagent, calls]) => workOf(subagent, calls)),
      ...subagents.map((one) =>
        workOf(one.id, one.digest.work, one.digest.about.title ?? digest.subagents.get(one.id), one.id),
      ),
    ],
    subagentsRunning: countRunning(digest, own, subagents),
    todos: digest.todos,
    openTodos: digest.todos.flatMap((todo) => {
      const { at = 1, time = null } = digest.todoTimes.get(todoKey(todo)) ?? {}
      return todo.status === 'completed' ? [] : { ...todo, ref: refOf(at), time }
    }),
    lastReply: lastReply ? { text: lastReply.text, ref: refOf(lastReply.at) } : null,
    compactions: digest.compactions.filter((at) => digest.isLive(at)).length,
    contextTokens: digest.contextTokens,
    contextWindow: about.contextWindow ?? null,
    tokens: {
      main: digest.tokens,
      subagents: sum([digest.inlineTokens, ...subagents.map((one) => one.digest.tokens)]),
    },
    ending: digest.ending,
    skippedLines: subagents.reduce((total, one) => total + one.skippedLines, skippedLines),
  }
}
