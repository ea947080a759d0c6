import { randomUUID } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { decodeText } from '../../system/encoding.ts'
import { unlessMissing } from '../../system/files.ts'
import { sha256 } from '../../system/hash.ts'
import type { Machine } from '../../system/machine.ts'
import { streamOf } from '../../system/streams.ts'
import { type JsonRecord, parseRecord } from '../damaged-line.ts'
import { readSideFile } from '../folders.ts'
import {
  type CarriedFile,
  type Installer,
  type InstallFinding,
  isUuid,
  type Move,
  type PlacedFile,
  type WrittenTurn,
} from '../installer.ts'
import { fingerprint, movedJson, objectOf, type RecordLine, readRecordLines, serializeRecord } from '../rewrite.ts'
import { asRecords, asText, textsOf } from '../values.ts'
import { configFolder } from './config.ts'
import { files as sessionFiles } from './files.ts'

const marker = '.project_root'

/** The folder that Gemini CLI has for a project, else a new one, which it finds by the marker inside. */
function findProjectFolder(machine: Machine, cwd: string): string {
  const root = configFolder(machine)
  const isOurs = (path: string): boolean =>
    machine.platform === 'win32' ? path.toLowerCase() === cwd.toLowerCase() : path === cwd
  const registry = objectOf(parseRecord(readSideFile(join(root, 'projects.json')))?.projects)
  const names = unlessMissing(() => readdirSync(join(root, 'tmp'))) ?? []
  const known =
    asText(Object.entries(registry).find(([path]) => isOurs(path))?.[1]) ||
    names.find((name) => isOurs(readSideFile(join(root, 'tmp', name, marker)).trim()))
  const slug = basename(cwd)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '')
  return join(root, 'tmp', known ?? `${slug || 'project'}-${sha256(cwd).slice(0, 8)}`)
}

/** The older format is one object, which becomes a header and a line for each message. */
async function* readRecords({ name, read }: CarriedFile, findings?: Set<InstallFinding>): AsyncGenerator<RecordLine[]> {
  if (!name.endsWith('.json')) return yield* readRecordLines(read(), findings)
  const { messages, ...header } = parseRecord(decodeText(await buffer(streamOf(read())))) ?? {}
  const touch = { $set: { lastUpdated: header.lastUpdated } }
  yield [header, ...asRecords(messages).flatMap((message) => [message, touch])].map((record) => ({ record }))
}

/** Changes a header, or an update to it, in place. */
function moveHeader(fields: JsonRecord, { from, to, findings }: Move): void {
  if (fields.sessionId === from.id) fields.sessionId = to.id
  if (fields.projectHash) fields.projectHash = sha256(to.cwd)
  // A resume lets the agent into these folders.
  if (fields.directories && fields.kind !== 'subagent') findings.add('permission-mode')
  delete fields.directories
}

async function* rewrite(machine: Machine, carried: CarriedFile, move: Move): AsyncGenerator<Buffer> {
  for await (const lines of readRecords(carried, move.findings)) {
    const moved = ({ record, raw }: RecordLine): Buffer => {
      if (move.verbatim) return raw ?? serializeRecord(record)
      for (const fields of [record, objectOf(record.$set)]) moveHeader(fields, move)
      return Buffer.from(`${movedJson(record, move)}\n`)
    }
    yield Buffer.concat(lines.map(moved))
  }
  // Its next start would delete a session that is more than 30 days old.
  if (carried.role === 'transcript')
    yield serializeRecord({ $set: { lastUpdated: new Date(machine.now()).toISOString() } })
}

/**
 * The text of a prompt or a reply. Records that the CLI adds on exit or resume are ignored, since they are not new
 * work.
 */
function saidIn({ id, type, content, toolCalls }: JsonRecord): string[] {
  const text = textsOf(content).join('')
  if ((type !== 'user' && type !== 'gemini') || /^<(session|hook)_context>/.test(text)) return []
  const calls = asRecords(toolCalls).map((call) => `${asText(call.id)} ${asText(call.status)}`)
  return [...(text ? [text] : []), ...calls].map((said) => fingerprint(`${asText(id)} ${said}`))
}

const promptOf = ({ text, time }: WrittenTurn): JsonRecord => ({
  id: randomUUID(),
  timestamp: new Date(time).toISOString(),
  type: 'user',
  content: [{ text }],
})

export const installer: Installer = {
  opening(_machine, turn, title) {
    const { id, cwd, time } = turn
    const timestamp = new Date(time).toISOString()
    const header = {
      sessionId: id,
      projectHash: sha256(cwd),
      startTime: timestamp,
      lastUpdated: timestamp,
      kind: 'main',
      summary: title,
    }
    const name = `session-${timestamp.slice(0, 16).replace(':', '-')}-${id.slice(0, 8)}.jsonl`
    return { name, records: [header, promptOf(turn)] }
  },

  // The older format is one JSON document, which takes no further line.
  nextTurn: async (turn, { name }) => (name.endsWith('.jsonl') ? [promptOf(turn)] : undefined),

  reusesId: true,
  newId: () => randomUUID(),
  isId: isUuid,

  async *fingerprints(files) {
    const transcript = files.find(({ role }) => role === 'transcript')
    for await (const lines of transcript ? readRecords(transcript) : []) {
      yield lines.flatMap(({ record }) => {
        if (record.$rewindTo) return fingerprint(`rewind ${asText(record.$rewindTo)}`)
        return [record, ...asRecords(objectOf(record.$set).messages)].flatMap(saidIn)
      })
    }
  },

  // The other files under a session's id stay out: Gemini CLI takes them for damage, and deletes the session with them.
  place(machine, files, move) {
    const { id, cwd } = move.to
    const project = findProjectFolder(machine, cwd)
    function nameOf({ role, name }: CarriedFile): string | undefined {
      const time = /^session-([\dT-]+)-[0-9a-f]{8}\./.exec(name)?.[1] ?? '0'
      if (role === 'transcript') return `session-${time}-${id.slice(0, 8)}.jsonl`
      const subagent = role === 'subagent' && /^([\w-]+)\.jsonl?$/.exec(name)?.[1]
      return subagent ? join(id, `${subagent}.jsonl`) : undefined
    }
    const placed = files.flatMap((carried): PlacedFile[] => {
      const name = nameOf(carried)
      return name
        ? [{ carried, file: join(project, 'chats', name), content: () => rewrite(machine, carried, move) }]
        : []
    })
    const read = (): Buffer[] => [Buffer.from(cwd)]
    return [...placed, { carried: { role: 'side', name: marker, read }, file: join(project, marker), content: read }]
  },

  async superseded(session) {
    return (await sessionFiles.list(session)).flatMap((one) =>
      'file' in one && one.role !== 'subagent' ? one.file : [],
    )
  },
}
