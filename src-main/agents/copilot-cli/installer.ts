import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { parseDocument, stringify } from 'yaml'
import { decodeText } from '../../system/encoding.ts'
import type { Bytes } from '../../system/streams.ts'
import { streamOf } from '../../system/streams.ts'
import type { JsonRecord } from '../damaged-line.ts'
import {
  type CarriedFile,
  type Installer,
  type InstallFinding,
  isUuid,
  type Move,
  type WrittenTurn,
} from '../installer.ts'
import { findLastRecord, fingerprint, movedJson, objectOf, readRecordLines } from '../rewrite.ts'
import { asText } from '../values.ts'
import { sessionsFolder } from './config.ts'
import { isNote } from './files.ts'
import { copyTodos } from './todos.ts'

/** Only these are installed. Others grant permissions, set timers, open the session to a remote, or are logs. */
const conversation =
  /^(user\.message|assistant\.\w+|tool\.(execution_\w+|user_requested)|abort|system\.notification|subagent\.(started|completed|failed)|(permission|exit_plan_mode)\.completed|session\.(start|resume|shutdown|error|model_change|usage_record|compaction_\w+|truncation|context_cleared|snapshot_rewind|task_complete|binary_asset))$/

function findingOf(type: string): InstallFinding | undefined {
  if (/^system\.message|^subagent\.selected|^skill\./.test(type)) return 'system-prompt'
  return /^session\.(permissions|mode)_changed/.test(type) ? 'permission-mode' : undefined
}

async function* rewrite({ read }: CarriedFile, move: Move): AsyncGenerator<Buffer> {
  const { to, findings } = move
  let parentId: unknown = null
  for await (const lines of readRecordLines(read(), findings)) {
    const kept: Buffer[] = []
    for (const { record } of lines) {
      const type = asText(record.type)
      const data = objectOf(record.data)
      const finding = findingOf(type)
      if (finding) findings.add(finding)
      // A refusal is kept, since it may hold the person's words. An approval is dropped, since it could grant a lasting
      // permission.
      const approves = /^(permission|exit_plan_mode)\./.test(type) && !(objectOf(data.result).feedback ?? data.feedback)
      if (!conversation.test(type) || approves) continue
      if (type === 'session.start') data.sessionId = to.id
      if (type === 'session.start' || type === 'session.resume') {
        data.context = { cwd: to.cwd, branch: objectOf(data.context).branch }
        for (const name of ['remoteSteerable', 'githubMcpToolConfig', 'continuePendingWork']) delete data[name]
      }
      delete data.agentMode
      // Each record names the one before it.
      kept.push(Buffer.from(`${movedJson({ ...record, parentId }, move)}\n`))
      parentId = record.id
    }
    yield Buffer.concat(kept)
  }
}

async function* rewriteWorkspace({ read }: CarriedFile, { to }: Move): AsyncGenerator<Buffer> {
  const before = parseDocument(decodeText(await buffer(streamOf(read()))))
  const kept = ['name', 'user_named', 'branch', 'summary_count', 'created_at', 'updated_at']
    .map((name) => [name, before.get(name)])
    .filter(([, value]) => typeof value !== 'object')
  yield Buffer.from(stringify({ id: to.id, cwd: to.cwd, ...Object.fromEntries(kept) }))
}

async function* rewriteTodos({ read }: CarriedFile): AsyncGenerator<Buffer> {
  yield copyTodos(await buffer(streamOf(read())))
}

/** Undefined for a file that has no place in a session's folder. */
function rewriterOf({ role, name }: CarriedFile): ((carried: CarriedFile, move: Move) => Bytes) | undefined {
  if (role === 'transcript') return rewrite
  if (role === 'task' && name === 'session.db') return rewriteTodos
  if (role === 'side' && name === 'workspace.yaml') return rewriteWorkspace
  return role === 'side' && isNote(name) ? ({ read }) => read() : undefined
}

function eventOf({ time }: WrittenTurn, type: string, data: JsonRecord): JsonRecord {
  return { type, data, id: randomUUID(), timestamp: new Date(time).toISOString() }
}

const promptOf = (turn: WrittenTurn): JsonRecord => eventOf(turn, 'user.message', { content: turn.text })

export const installer: Installer = {
  opening(_machine, turn) {
    const start = {
      sessionId: turn.id,
      version: 1,
      producer: 'baton',
      copilotVersion: '0.0.0',
      startTime: new Date(turn.time).toISOString(),
      context: { cwd: turn.cwd },
    }
    return { name: 'events.jsonl', records: [eventOf(turn, 'session.start', start), promptOf(turn)] }
  },

  nextTurn: async (turn, transcript) => [{ ...promptOf(turn), parentId: (await findLastRecord(transcript))?.id }],

  reusesId: true,
  newId: () => randomUUID(),
  isId: isUuid,

  async *fingerprints(files) {
    for await (const lines of readRecordLines(files.find(({ role }) => role === 'transcript')?.read() ?? [])) {
      yield lines
        .filter(({ record }) => /^(user\.message|assistant\.message|tool\.user_requested)$/.test(asText(record.type)))
        .map(({ record }) => fingerprint(`${asText(record.id)} ${asText(objectOf(record.data).content)}`))
    }
  },

  place(machine, files, move) {
    return files.flatMap((carried) => {
      const rewriter = rewriterOf(carried)
      const file = join(
        sessionsFolder(machine),
        move.to.id,
        carried.role === 'transcript' ? 'events.jsonl' : carried.name,
      )
      return rewriter
        ? { carried, file, content: () => (move.verbatim ? carried.read() : rewriter(carried, move)) }
        : []
    })
  },

  superseded: async ({ file }) => [file],
}
