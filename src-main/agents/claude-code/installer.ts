import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import type { Bytes } from '../../system/streams.ts'
import type { JsonRecord } from '../damaged-line.ts'
import {
  type CarriedFile,
  type Installer,
  type InstallFinding,
  isUuid,
  type Move,
  type WrittenTurn,
} from '../installer.ts'
import { findLastRecord, fingerprint, objectOf, readRecordLines, replaceInLines, serializeRecord } from '../rewrite.ts'
import { config, projectFolder } from './config.ts'

/** Side records that a resume obeys, and the request log, which copies the system prompt. */
const droppedRecords = new Map<unknown, InstallFinding>([
  ['permission-mode', 'permission-mode'],
  ['worktree-state', 'permission-mode'],
  ['mode', 'system-prompt'],
  ['agent-setting', 'system-prompt'],
  ['api-request', 'system-prompt'],
  ['api-request-shape', 'system-prompt'],
  ['api-request-blob', 'system-prompt'],
])

const droppedAttachments = new Map<unknown, InstallFinding>([
  ['prompt_snapshot', 'system-prompt'],
  ['deferred_tools_record', 'system-prompt'],
  ['command_permissions', 'permission-mode'],
  ['auto_mode', 'permission-mode'],
])

/** An empty attachment that replaces a dropped one, so that the records which name it as their parent still find it. */
const blankAttachment = { type: 'command_permissions', allowedTools: [] }

/**
 * Removes whatever would act as a system message or set permissions on resuming. Returns whether the record changed.
 */
function disarm(record: JsonRecord, findings: Set<InstallFinding>): boolean {
  const found: InstallFinding[] = []
  if ('permissionMode' in record) {
    delete record.permissionMode
    found.push('permission-mode')
  }
  const kind = droppedAttachments.get(objectOf(record.attachment).type)
  if (kind && JSON.stringify(record.attachment) !== JSON.stringify(blankAttachment)) {
    record.attachment = blankAttachment
    delete record.rendered
    found.push(kind)
  }
  // Without this, an attachment reaches the model as a system message.
  if ('attachment' in record && record.renderedRole !== 'user') {
    record.renderedRole = 'user'
    found.push('system-prompt')
  }
  const message = objectOf(record.message)
  if ('role' in message && message.role !== 'user' && message.role !== 'assistant') {
    message.role = 'user'
    found.push('system-prompt')
  }
  for (const each of found) findings.add(each)
  return found.length > 0
}

function spilledPathOf(record: JsonRecord): string | undefined {
  const path = objectOf(record.toolUseResult).persistedOutputPath
  return typeof path === 'string' && /[\\/]tool-results[\\/]\w[\w.-]*$/.test(path) ? path : undefined
}

const inJson = (text: string): string => JSON.stringify(text).slice(1, -1)

/** Points a record at where its spilled output now lies. Returns whether it changed. */
function followSpill(record: JsonRecord, sideFolder: string): boolean {
  const before = spilledPathOf(record)
  const after = before && join(sideFolder, 'tool-results', before.replace(/^.*[\\/]/s, ''))
  if (!before || !after || before === after) return false
  objectOf(record.toolUseResult).persistedOutputPath = after
  record.message = JSON.parse(JSON.stringify(record.message ?? null), (_key, value) =>
    typeof value === 'string' ? value.split(before).join(after) : value,
  )
  return true
}

async function* rewrite(
  carried: CarriedFile,
  { from, to, findings }: Move,
  sideFolder: string,
): AsyncGenerator<Buffer> {
  let folder: unknown
  for await (const lines of readRecordLines(carried.read(), findings)) {
    const kept: Buffer[] = []
    for (const { record, raw } of lines) {
      const kind = droppedRecords.get(record.type)
      if (kind) {
        findings.add(kind)
        continue
      }
      if (record.type === 'history-suppression') findings.add('account-check')
      folder = record.type === 'relocated' ? record.relocatedCwd : (folder ?? record.cwd)
      const isRenamed = record.sessionId === from.id && to.id !== from.id
      if (isRenamed) record.sessionId = to.id
      const changes = [isRenamed, disarm(record, findings), followSpill(record, sideFolder)]
      kept.push(raw && !changes.includes(true) ? raw : serializeRecord(record))
    }
    yield Buffer.concat(kept)
  }
  // Claude Code's own way of saying that a session moved. Earlier records keep the folder they were written in.
  if (carried.role === 'transcript' && folder !== to.cwd) {
    yield serializeRecord({ type: 'relocated', sessionId: to.id, relocatedCwd: to.cwd })
  }
}

/** A copy differs only in its id, and in where its spilled output lies. */
function renamed({ read }: CarriedFile, { from, to }: Move, sideFolder: string): Bytes {
  const sideBefore = (from.file ?? from.id).replace(/\.jsonl$/, '')
  const spill = (folder: string): string => inJson(join(folder, 'tool-results'))
  return replaceInLines(read(), [
    [`"sessionId":"${from.id}"`, `"sessionId":"${to.id}"`],
    [spill(sideBefore), spill(sideFolder)],
  ])
}

/** A subagent's `.meta.json`: one record, which may name the mode that it resumes in. */
async function* rewriteMeta(carried: CarriedFile, { findings }: Move): AsyncGenerator<Buffer> {
  for await (const lines of readRecordLines(carried.read(), findings)) {
    for (const { record } of lines) {
      disarm(record, findings)
      yield Buffer.from(JSON.stringify(record))
    }
  }
}

/** Undefined for a file that is not known to be harmless there. */
function destinationOf({ role, name }: CarriedFile, id: string, root: string, project: string): string | undefined {
  if (role === 'transcript') return join(project, `${id}.jsonl`)
  if (role === 'subagent' && /\.(jsonl|meta\.json)$/.test(name)) return join(project, id, 'subagents', name)
  if (role === 'side' && /^(tool-results\/.+|custom-title\.json)$/.test(name)) return join(project, id, name)
  if (role === 'task' && /^([\w-]+\.json|\.highwatermark)$/.test(name)) return join(root, 'tasks', id, name)
  if (role === 'plan' && /^[\w-]+\.md$/.test(name)) return join(root, 'plans', name)
  if (role === 'history' && /^\w+@v\d+$/.test(name)) return join(root, 'file-history', id, name)
  return undefined
}

/**
 * The text of a prompt or a reply. Records that the CLI adds on exit or resume are ignored, since they are not new
 * work.
 */
function saidIn(record: JsonRecord): unknown {
  const attachment = objectOf(record.attachment)
  if (attachment.type === 'queued_command') return attachment.prompt
  const { content, model } = objectOf(record.message)
  if ((record.type !== 'user' && record.type !== 'assistant') || record.isMeta || model === '<synthetic>')
    return undefined
  if (objectOf(record.origin).kind === 'human' || record.type === 'assistant') return content
  const leaving = typeof content === 'string' && /^<(command-name>\/(exit|quit)<|local-command-stdout>)/.test(content)
  return leaving || record.toolCallEnded === 'end_unknown' ? undefined : content
}

function promptOf({ id: sessionId, cwd, text, time }: WrittenTurn, parentUuid: unknown = null): JsonRecord {
  const message = { role: 'user', content: text }
  return {
    type: 'user',
    uuid: randomUUID(),
    parentUuid,
    timestamp: new Date(time).toISOString(),
    message,
    sessionId,
    cwd,
  }
}

export const installer: Installer = {
  opening: (_machine, turn, customTitle) => ({
    name: `${turn.id}.jsonl`,
    records: [promptOf(turn), { type: 'custom-title', customTitle, sessionId: turn.id }],
  }),

  async nextTurn(turn, transcript) {
    const last = await findLastRecord(
      transcript,
      (record) => 'uuid' in record && 'parentUuid' in record && !record.isSidechain,
    )
    return [promptOf(turn, last?.uuid)]
  },

  reusesId: true,
  newId: () => randomUUID(),
  isId: isUuid,

  async *fingerprints(files) {
    for await (const lines of readRecordLines(files.find(({ role }) => role === 'transcript')?.read() ?? [])) {
      yield lines.flatMap(({ record }) => {
        const said = JSON.stringify(saidIn(record)) as string | undefined
        if (said === undefined) return []
        const spilled = spilledPathOf(record)
        return fingerprint(`${JSON.stringify(record.uuid)} ${spilled ? said.replaceAll(inJson(spilled), '') : said}`)
      })
    }
  },

  place(machine, files, move) {
    const { id, cwd } = move.to
    const root = config.folder(machine)
    const project = projectFolder(machine, cwd)
    function contentOf(carried: CarriedFile): Bytes {
      if (move.verbatim || (carried.role !== 'transcript' && carried.role !== 'subagent')) return carried.read()
      const isMeta = carried.role === 'subagent' && carried.name.endsWith('.json')
      if (move.isCopy && cwd === move.from.cwd)
        return isMeta ? carried.read() : renamed(carried, move, join(project, id))
      return isMeta ? rewriteMeta(carried, move) : rewrite(carried, move, join(project, id))
    }
    return files.flatMap((carried) => {
      const own = (move.verbatim || move.isCopy) && (carried.role === 'side' || carried.role === 'subagent')
      const file = own
        ? join(project, id, carried.role === 'subagent' ? 'subagents' : '', carried.name)
        : destinationOf(carried, id, root, project)
      return file ? [{ carried, file, content: () => contentOf(carried) }] : []
    })
  },

  // With one id in two project folders, `--resume` finds neither.
  superseded: async ({ file }) => [file],
}
