import type { AgentId } from '../agents/agent.ts'
import { redact } from '../system/secrets/redact.ts'
import type { Brief, Instruction, SubagentWork } from './brief.ts'
import { type Digest, type Digested, refOf } from './digest.ts'
import { latestChecks } from './latest-checks.ts'
import { Lister } from './lister.ts'
import { absolutePath } from './paths.ts'
import { endingOf, titleOf } from './title.ts'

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

export function buildBrief(
  agent: AgentId,
  { id, digest, skippedLines }: Digested,
  subagents: Digested[],
  lister = new Lister(),
): Brief {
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
    checks: latestChecks(digest, inOrder, lister),
    commits: [
      ...new Map(own.flatMap(({ commit, at }) => (commit ? [[commit, { sha: commit, ref: refOf(at) }]] : []))).values(),
    ],
    subagents: subagentsOf(digest, inOrder, lister),
    todos: digest.todos.map(({ text, status }) => ({ text: redact(text), status })),
    lastReply: lastReply ? { text: redact(lastReply.text), ref: refOf(lastReply.at) } : null,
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
