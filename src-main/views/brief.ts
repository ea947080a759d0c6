import type { Check, Command, Ref, SessionRecord, Standing } from '../record/record.ts'
import { remembering } from '../system/remembering.ts'
import { redact } from '../system/secrets/redact.ts'
import { shownEnding, shownTitle } from './title.ts'

/** A session's purpose and present state. Redacted. */
export interface Brief extends Standing {
  /** By the main agent's edit tools. */
  filesChanged: string[]
  /** By plain shell commands such as `sed -i`, `>` or `rm`, a subagent's too. */
  filesChangedByShell: string[]
  /** The main agent's, where the record has the hash. */
  commits: { sha: string; ref: Ref }[]
}

export function briefOf(record: SessionRecord): Brief {
  // Commands and paths repeat thousands of times.
  const shown = remembering(redact)
  const withText = <Item extends { text: string }>(item: Item): Item => ({ ...item, text: redact(item.text) })
  const command = (one: Command): Command =>
    shown(one.command) === one.command ? one : { ...one, command: shown(one.command) }
  const check = ({ error, possiblyChangedBy, ...one }: Check): Check => ({
    ...one,
    command: shown(one.command),
    step: shown(one.step),
    folder: shown(one.folder),
    lines: one.lines.map(shown),
    ...(error && { error: shown(error) }),
    editedSince: one.editedSince.map(shown),
    ...(possiblyChangedBy && { possiblyChangedBy: shown(possiblyChangedBy) }),
  })
  const { id, agent, cwd, branch, model, startedAt, lastActiveAt, isNamed, writes, commits } = record
  const { memoryFiles, subagentsRunning, compactions, contextTokens, contextWindow, tokens, skippedLines } = record
  const paths = (some: typeof writes): string[] => [...new Set(some.map(({ path }) => path))].map(shown)
  return {
    id,
    agent,
    title: record.title && shownTitle(record.title, isNamed),
    cwd,
    branch,
    model,
    startedAt,
    lastActiveAt,
    instructions: record.instructions.map((one) => ({
      ...withText(one),
      ...(one.question && { question: redact(one.question) }),
    })),
    unsure: record.unsure.map(withText),
    filesChanged: paths(writes.filter(({ by, isOwn }) => isOwn && by === 'tool')),
    filesChangedByShell: paths(writes.filter(({ by }) => by === 'shell')),
    memoryFiles,
    commands: record.commands.map(command),
    checks: record.checks.map(check),
    commits: commits.flatMap(({ sha, ref, bySubagent }) => (sha && !bySubagent ? { sha, ref } : [])),
    subagents: record.subagents.map(({ id, description, filesChanged, commands }) => ({
      id,
      description: description && redact(description),
      filesChanged: filesChanged.map(shown),
      commands: commands.map(command),
    })),
    subagentsRunning,
    todos: record.todos.map(withText),
    lastReply: record.lastReply && withText(record.lastReply),
    compactions,
    contextTokens,
    contextWindow,
    tokens,
    ending: shownEnding(record.ending),
    skippedLines,
  }
}

/** The little of a record that a stored brief holds, for a session whose transcript is gone. */
export function recordIn({ filesChanged, filesChangedByShell, commits, ...standing }: Brief): SessionRecord {
  const { lastReply, subagents, todos, lastActiveAt } = standing
  const bySubagents = subagents.flatMap((work) => work.filesChanged)
  return {
    ...standing,
    isNamed: true,
    said: lastReply ? [{ kind: 'reply', ...lastReply }] : [],
    calls: [],
    writes: [
      ...filesChangedByShell.map((path) => ({ path, by: 'shell' as const, isOwn: false })),
      ...bySubagents.map((path) => ({ path, by: 'tool' as const, isOwn: false })),
      ...filesChanged.map((path) => ({ path, by: 'tool' as const, isOwn: true })),
    ],
    commits: commits.map((commit) => ({ ...commit, subject: '', pushFollowed: false, bySubagent: false })),
    endedAt: lastActiveAt,
    links: [],
    jobs: [],
    filesRead: [],
    openTodos: todos.flatMap((todo) => (todo.status === 'completed' ? [] : { ...todo, ref: null, time: null })),
  }
}
