import { closeSync, openSync, readSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { Refusal } from '../../system/errors.ts'
import type { Line } from '../events.ts'
import { tolerating } from '../folders.ts'
import { holds, type JsonRecord, type Lines, type Position, readRecords } from '../lines.ts'
import type { Reader, Reading, Sink, Transcript } from '../reader.ts'
import { asNumber, asRecord, asRecords, asText, tell } from '../values.ts'
import { outputIn } from './calls.ts'
import { config } from './config.ts'
import { type CodexState, freshState, parentOf, readCodexRecord, readMeta } from './records.ts'
import { discoverStore, type Rollout, readSessionIndex, rolloutsAround, storeAround, transcriptOf } from './store.ts'

interface Cursor {
  file: string
  position: Position
  state: CodexState
  /** Damaged lines in the files that this one continues. */
  skippedBefore: number
}

/** One reading of a session's files, from its oldest. */
interface Chain {
  sink: Sink
  state: CodexState
  /**
   * The thread being read. If a base file belongs to another thread, this one is a fork and inherited those records.
   */
  thread?: string
  files: string[]
  isTemporary?: boolean
  skippedBefore: number
  /** An earlier file is missing. It may still arrive, so no cursor is saved and the next read starts again. */
  broken: boolean
}

async function readBase(chain: Chain, file: string, link: JsonRecord, until: number): Promise<void> {
  const end = Math.min(until, asNumber(link.end_ordinal_exclusive) ?? until)
  const base = rolloutsAround(file).find(({ id }) => id === link.thread_id)
  if (base && !chain.files.includes(base.file)) {
    const { lines } = await readFromStart(chain, base.file, end)
    chain.skippedBefore += lines.skippedLines
    return
  }
  chain.broken = true
  chain.skippedBefore += Number.isFinite(end) ? end : 1
  chain.sink.emit({
    type: 'notice',
    text: `The start of this session is missing: no file has the id ${asText(link.thread_id)}.`,
  })
}

/** Reads the live branch of a file's bases, then its own records below the ordinal `until`. */
async function readFromStart(
  chain: Chain,
  file: string,
  until = Number.POSITIVE_INFINITY,
): Promise<{ lines: Lines; meta: JsonRecord }> {
  const { sink, state } = chain
  const isBase = chain.files.push(file) > 1
  let first: JsonRecord | undefined
  let waiting = false
  let based = false
  const take = (record: JsonRecord, line?: Line): void => {
    if (!first && !('payload' in record) && ('instructions' in record || 'items' in record))
      throw new Refusal('unreadable', `${file} is in the format of the first Codex releases, which Baton cannot read.`)
    const isMeta = !first && record.type === 'session_meta'
    first ??= record
    waiting ||= isMeta && !based && Boolean(asRecord(record.payload).history_base)
    const thread = isMeta ? asText(asRecord(record.payload).id) : undefined
    chain.thread ??= thread
    if (waiting) return
    if (isMeta) {
      readMeta(state, sink, asRecord(record.payload))
      state.inheritedFrom = thread === chain.thread ? undefined : thread
    } else if ((asNumber(record.ordinal) ?? 0) < until)
      readCodexRecord(state, sink, record, isBase || chain.isTemporary ? undefined : line)
  }
  // Most files have no base, so read on that assumption, and start again if the first record names one.
  const pass = async (): Promise<Lines> => {
    const meter = {
      bytesRead: 0,
      get full() {
        return waiting || (!isBase && !chain.broken && sink.full)
      },
    }
    const lines = await readRecords(file, meter, take, { lastBytes: sink.lastBytes })
    sink.bytesRead += meter.bytesRead
    return lines
  }
  const lines = await pass()
  const meta = first?.type === 'session_meta' ? asRecord(first.payload) : {}
  if (!waiting) return { lines, meta }
  await readBase(chain, file, asRecord(meta.history_base), until)
  ;[first, waiting, based] = [undefined, false, true]
  return { lines: await pass(), meta }
}

function readingOf(cursor: Omit<Cursor, 'position'>, { position, skippedLines, more }: Lines): Reading {
  return { cursor: { ...cursor, position }, skippedLines: cursor.skippedBefore + skippedLines, more }
}

async function readAfresh({ file, isTemporary }: Transcript, sink: Sink): Promise<Reading> {
  const chain: Chain = {
    sink,
    state: { ...freshState(), store: storeAround(file) },
    files: [],
    isTemporary,
    skippedBefore: 0,
    broken: false,
  }
  const { lines, meta } = await readFromStart(chain, file)
  const { state, skippedBefore, broken } = chain
  const parent = parentOf(meta)
  const title = parent && (asText(meta.agent_path).split('/').at(-1) || asText(meta.agent_nickname))
  const isScripted = meta.source === 'exec' || meta.source === 'mcp' || meta.thread_source === 'automation'
  tell(sink, { parent, title, headless: isScripted || state.automatic })
  const reading = readingOf({ file, state, skippedBefore }, lines)
  // Until the first record is whole, it is not known whether the file has a base.
  return broken || (lines.position.offset < 8 && !lines.more) ? { skippedLines: reading.skippedLines } : reading
}

async function readOn(cursor: Cursor, sink: Sink): Promise<Reading> {
  const state = structuredClone(cursor.state)
  const lines = await readRecords(cursor.file, sink, (record, line) => readCodexRecord(state, sink, record, line), {
    from: cursor.position,
  })
  return readingOf({ ...cursor, state }, lines)
}

/** The ids come at the very start of a first line that runs to tens of kilobytes. */
function namesAsParent(file: string, id: string): boolean {
  const descriptor = openSync(file, 'r')
  try {
    const bytes = Buffer.alloc(2048)
    const start = bytes.toString('utf8', 0, readSync(descriptor, bytes))
    return start.includes('"parent_thread_id"') && start.includes(`"${id}"`)
  } finally {
    closeSync(descriptor)
  }
}

/** Ids start with the time, so only later rollouts are opened. */
function subagentsAmong(rollouts: Rollout[], parent: string): Transcript[] {
  return rollouts
    .filter(
      ({ thread, isCopy, file }) =>
        thread > parent && !isCopy && tolerating(file, [], () => namesAsParent(file, parent)),
    )
    .map(({ thread, file, stats }) => ({ ...transcriptOf(thread, file, stats), parent }))
}

export const reader: Reader = {
  watched(machine) {
    const root = config.folder(machine)
    return [
      { folder: join(root, 'sessions'), depth: 3 },
      { folder: join(root, 'archived_sessions'), depth: 0 },
      { folder: join(root, 'thread-writer-locks'), depth: 0 },
    ]
  },

  discover: (machine) => discoverStore(config.folder(machine)),

  open(_machine, file, head) {
    const records = asRecords(head)
    if (!records.some(({ type }) => type === 'session_meta' || type === 'event_msg')) return undefined
    const around = rolloutsAround(file)
    const meta = asRecord(records.find(({ type }) => type === 'session_meta')?.payload)
    const id = asText(meta.id) || around.find((rollout) => rollout.file === file)?.thread
    if (!id) return undefined
    const root = storeAround(file)
    const title = root === undefined ? undefined : readSessionIndex(root).get(id)?.title
    return [transcriptOf(id, file, statSync(file), title), ...subagentsAmong(around, id)]
  },

  async read(_machine, transcript, saved, sink) {
    const cursor = saved as Cursor | undefined
    const goesOn = cursor?.file === transcript.file && holds(cursor.file, cursor.position)
    if (cursor && !goesOn) sink.restart()
    const reading = await (cursor && goesOn ? readOn(cursor, sink) : readAfresh(transcript, sink))
    tell(sink, { title: asText(asRecord(transcript.extra).title) })
    return reading
  },

  outputIn,
}
