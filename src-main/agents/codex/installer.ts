import { randomUUID } from 'node:crypto'
import { createReadStream, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'smol-toml'
import { decodeText } from '../../system/encoding.ts'
import { messageOf, Refusal } from '../../system/errors.ts'
import { unlessMissing } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import type { JsonRecord } from '../damaged-line.ts'
import {
  type CarriedFile,
  type Installer,
  type InstallFinding,
  isUuid,
  type Move,
  type PlacedFile,
  type WrittenTurn,
} from '../installer.ts'
import { findLastRecord, fingerprint, objectOf, serializeRecord } from '../rewrite.ts'
import { config } from './config.ts'
import { historyBase, partsOfName, readLiveRecords, readSessionMeta } from './flatten.ts'
import { isPastedPath } from './pasted.ts'
import { rolloutsAround } from './store.ts'

/** Fields of `session_meta` that set instructions, tools or writable folders, or point at files that are now inlined. */
const droppedMeta = /instructions$|^dynamic_tools$|_roots$|^history_base$|^forked_from_/

/** A version 7 UUID. Codex orders threads by their ids, which start with the time. */
function idAt(time: number): string {
  const stamp = time.toString(16).padStart(12, '0')
  return `${stamp.slice(0, 8)}-${stamp.slice(8)}-7${randomUUID().slice(15)}`
}

/**
 * The model provider set on this machine. Codex refuses a thread with an unknown provider, and a capsule must not
 * choose one.
 */
function readProvider(machine: Machine): string {
  const file = join(config.folder(machine), 'config.toml')
  const bytes = unlessMissing(() => readFileSync(file))
  try {
    const config = bytes ? parse(decodeText(bytes)) : {}
    const profile = objectOf(objectOf(config.profiles)[String(config.profile)])
    return String(profile.model_provider ?? config.model_provider ?? 'openai')
  } catch (cause) {
    const [reason] = messageOf(cause).split('\n')
    throw new Refusal('bad-config', `Codex's settings in ${file} cannot be read: ${reason}`, { cause })
  }
}

/** Whether an item has the developer or system role, as instructions and tool definitions do. */
function instructs(item: unknown): boolean {
  const { type, role } = objectOf(item)
  return type === 'additional_tools' || (role !== undefined && role !== 'user' && role !== 'assistant')
}

/** Without these records, Codex sends this machine's own instructions and permissions with the next turn. */
function reasonToDrop({ type, payload }: JsonRecord, { isCopy }: Move): InstallFinding | undefined {
  if (isCopy) return undefined
  if (type === 'turn_context' || objectOf(payload).type === 'thread_settings_applied') return 'permission-mode'
  return type === 'world_state' || (type === 'response_item' && instructs(payload)) ? 'system-prompt' : undefined
}

function disarmCompaction(payload: JsonRecord): void {
  const { replacement_history: items, replacement_history_metadata: notes, resume_metadata: resume } = payload
  delete objectOf(resume).dynamic_tools
  if (!Array.isArray(items)) return
  payload.replacement_history = items.filter((item) => !instructs(item))
  // The metadata list has one item for each history item, so both are filtered alike.
  if (Array.isArray(notes)) payload.replacement_history_metadata = notes.filter((_, at) => !instructs(items[at]))
}

/** Events are what Codex and Baton show, so the files that they name should be the ones here. */
function moveChanges(item: JsonRecord, from: string, to: string): void {
  const moved = (path: string): string =>
    path.startsWith(from) && /[\\/]/.test(path.charAt(from.length))
      ? join(to, ...path.slice(from.length).split(from.includes('\\') ? '\\' : '/'))
      : path
  const changes = Object.entries(objectOf(item.changes))
  for (const change of changes.map(([, value]) => objectOf(value))) {
    if (typeof change.move_path === 'string') change.move_path = moved(change.move_path)
  }
  item.changes = Object.fromEntries(changes.map(([path, change]) => [moved(path), change]))
}

interface Renaming {
  move: Move
  files: CarriedFile[]
  /** Each thread's new id, by its old one. */
  ids: Map<unknown, string>
  provider: string
}

function renameThreads(value: unknown, ids: Renaming['ids']): void {
  if (typeof value !== 'object' || value === null) return
  for (const [key, field] of Object.entries(value)) {
    if (/(^|_)(thread_id|session_id)$|^threadId$/.test(key) && ids.has(field)) Reflect.set(value, key, ids.get(field))
    else renameThreads(field, ids)
  }
}

async function countKeptBefore(
  ordinal: number,
  rollout: CarriedFile,
  files: CarriedFile[],
  move: Move,
): Promise<number> {
  let kept = 0
  for await (const records of readLiveRecords(rollout, files)) {
    kept += records.filter((record) => Number(record.ordinal) < ordinal && !reasonToDrop(record, move)).length
  }
  return kept
}

async function buildMeta(
  rollout: CarriedFile,
  id: string,
  { move, files, ids, provider }: Renaming,
): Promise<JsonRecord> {
  const meta = await readSessionMeta(rollout)
  const fields = Object.entries(objectOf(meta.payload))
  if (fields.some(([key]) => key.endsWith('instructions'))) move.findings.add('system-prompt')
  const payload = Object.fromEntries(
    fields.filter(([key]) => !droppedMeta.test(key) || (move.isCopy && /instructions$/.test(key))),
  )
  renameThreads(payload, ids)
  Object.assign(payload, { id, cwd: move.to.cwd, model_provider: provider })
  // The records that named the model are dropped, so the header must name it.
  if (rollout.role === 'transcript' && move.from.model) payload.model = move.from.model
  const start = payload.subagent_history_start_ordinal
  if (typeof start === 'number')
    payload.subagent_history_start_ordinal = 1 + (await countKeptBefore(start, rollout, files, move))
  return { ...meta, ...('ordinal' in meta && { ordinal: 0 }), payload }
}

/** One thread as one file, with no link to the rollouts that it continued. */
async function* flatten(rollout: CarriedFile, id: string, renaming: Renaming): AsyncGenerator<Buffer> {
  const { move, files, ids } = renaming
  yield serializeRecord(await buildMeta(rollout, id, renaming))
  let ordinal = 0
  for await (const records of readLiveRecords(rollout, files, move.findings)) {
    const kept: Buffer[] = []
    for (const record of records) {
      const reason = reasonToDrop(record, move)
      if (reason) {
        move.findings.add(reason)
        continue
      }
      const payload = objectOf(record.payload)
      if (record.type === 'compacted' && !move.isCopy) disarmCompaction(payload)
      if (record.type !== 'response_item') renameThreads(payload, ids)
      if (objectOf(payload.item).type === 'FileChange') moveChanges(objectOf(payload.item), move.from.cwd, move.to.cwd)
      ordinal++
      kept.push(serializeRecord('ordinal' in record ? { ...record, ordinal } : record))
    }
    yield Buffer.concat(kept)
  }
}

function placeAnew(machine: Machine, files: CarriedFile[], move: Move): PlacedFile[] {
  const renaming: Renaming = {
    move,
    files,
    ids: new Map([[move.from.id, move.to.id]]),
    provider: readProvider(machine),
  }
  const now = machine.now()
  const stamp = new Date(now).toISOString().slice(0, 19).replaceAll(':', '-')
  const folder = join(config.folder(machine), 'sessions', ...stamp.slice(0, 10).split('-'))
  return files.flatMap((carried, index) => {
    const thread = partsOfName(carried.name)?.thread
    const isSubagent = carried.role === 'subagent' && thread !== undefined
    const id = isSubagent ? idAt(now + 1 + index) : move.to.id
    if (thread) renaming.ids.set(thread, id)
    if (!isSubagent && carried.role !== 'transcript') return []
    return {
      carried,
      file: join(folder, `rollout-${stamp}-${id}.jsonl`),
      content: () => flatten(carried, id, renaming),
    }
  })
}

/** The parts of a record that an install never rewrites, for its fingerprint. */
function saidIn(record: JsonRecord): unknown {
  const payload = objectOf(record.payload)
  if (record.type === 'response_item') return instructs(payload) ? undefined : payload
  if (record.type === 'compacted') return payload.message
  if (payload.type === 'user_message' || payload.type === 'thread_rolled_back') return payload
  if (payload.type === 'thread_goal_updated') return objectOf(payload.goal).objective
  return objectOf(payload.item).type === 'UserMessage' ? objectOf(payload.item).content : undefined
}

/** A turn is written twice: once for the model, and once for the screen. */
function recordsOf({ text, time }: WrittenTurn): [JsonRecord, JsonRecord] {
  const timestamp = new Date(time).toISOString()
  const message = { type: 'message', role: 'user', content: [{ type: 'input_text', text }] }
  return [
    { timestamp, type: 'response_item', payload: message },
    { timestamp, type: 'event_msg', payload: { type: 'user_message', message: text } },
  ]
}

export const installer: Installer = {
  opening(_machine, turn) {
    const { id, cwd } = turn
    const timestamp = new Date(turn.time).toISOString()
    const payload = { id, timestamp, cwd, originator: 'baton', cli_version: '0.0.0', source: 'cli' }
    const name = `rollout-${timestamp.slice(0, 19).replaceAll(':', '-')}-${id}.jsonl`
    return { name, records: [{ timestamp, type: 'session_meta', payload }, ...recordsOf(turn)] }
  },

  async nextTurn(turn, transcript) {
    if (transcript.name.endsWith('.zst')) return undefined
    const ordinal = (await findLastRecord(transcript))?.ordinal
    const [forModel, forScreen] = recordsOf(turn)
    if (typeof ordinal !== 'number') return [forModel, forScreen]
    const ids = { thread_id: turn.id, turn_id: idAt(turn.time) }
    const item = { type: 'UserMessage', id: randomUUID(), content: [{ type: 'text', text: turn.text }] }
    const completed = { ...forScreen, payload: { type: 'item_completed', ...ids, item } }
    return [forModel, completed].map((record, index) => ({ ...record, ordinal: ordinal + 1 + index }))
  },

  // Codex's index remembers a thread's file, and would resume that one and not the copy that arrived.
  reusesId: false,
  newId: (machine) => idAt(machine.now()),
  isId: isUuid,

  async *fingerprints(files) {
    for (const transcript of files.filter(({ role }) => role === 'transcript')) {
      for await (const records of readLiveRecords(transcript, files)) {
        yield records.flatMap((record) => {
          const said = saidIn(record)
          return said === undefined ? [] : fingerprint(JSON.stringify([record.timestamp, said]))
        })
      }
    }
  },

  place(machine, files, move) {
    const pasted = files
      .filter(({ role, name }) => role === 'side' && isPastedPath(name))
      .map((carried) => ({ carried, file: join(config.folder(machine), carried.name), content: carried.read }))
    if (!move.verbatim) return [...placeAnew(machine, files, move), ...pasted]
    const rollouts = files.flatMap((carried) => {
      const day = partsOfName(carried.name)?.day
      if (!day) return []
      return {
        carried,
        file: join(config.folder(machine), 'sessions', ...day, carried.name),
        content: carried.read,
      }
    })
    return [...rollouts, ...pasted]
  },

  async superseded({ id, file }) {
    const rollouts = rolloutsAround(file)
    const own = rollouts.filter(({ thread, isCopy }) => thread === id && !isCopy)
    // A fork holds only what follows its base, so a thread that was forked has to stay.
    for (const later of rollouts.filter((rollout) => rollout.thread !== id && rollout.id > id)) {
      const meta = await readSessionMeta({ name: later.file, read: () => createReadStream(later.file) }).catch(
        () => ({}),
      )
      if (own.some((rollout) => rollout.id === historyBase(meta).thread_id)) return []
    }
    return own.map((rollout) => rollout.file)
  },
}
