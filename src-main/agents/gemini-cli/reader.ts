import { readdirSync, type Stats, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { sha256 } from '../../system/hash.ts'
import type { Machine } from '../../system/machine.ts'
import { parseRecord } from '../damaged-line.ts'
import { listFilesBelow, readSideFile, tolerating } from '../folders.ts'
import { holds, type JsonRecord, type Lines, type Position, readRecords } from '../lines.ts'
import { type Reader, type Reading, type Sink, stampOf, type Transcript, type Unreadable } from '../reader.ts'
import { asRecord, asRecords, asText, tell, textsOf } from '../values.ts'
import { configFolder } from './config.ts'
import { ChatLog, type LogState } from './log.ts'

const projectsFolder = (machine: Machine): string => join(configFolder(machine), 'tmp')
const daysIn: Record<string, number> = { h: 1 / 24, d: 1, w: 7, m: 30 }
const sessionName = /^session-.*-([0-9a-f]{8})(.*)\.json(l?)$/
const subagentName = /^([\w-]+)\.jsonl?$/

function subagentOf(file: string, stats: Stats): Transcript[] {
  const id = subagentName.exec(basename(file))?.[1]
  return id ? [{ id, parent: basename(dirname(file)), file, ...stampOf(stats) }] : []
}

interface SessionFile {
  file: string
  stats: Stats
}

/** The newer format before the older, then the original before a sync tool's copy. */
function rankOf({ file }: SessionFile): number {
  const [, , suffix, lines] = sessionName.exec(basename(file)) ?? []
  return (lines ? 2 : 0) + (suffix ? 0 : 1)
}

/** Starting with `--resume` makes another file under the same id. It is mostly empty, but can catch a prompt. */
function sessionOf(id: string, candidates: SessionFile[]): Transcript[] {
  const best = Math.max(...candidates.map(rankOf))
  const files = candidates.filter((one) => rankOf(one) === best).sort((a, b) => a.stats.mtimeMs - b.stats.mtimeMs)
  const [main] = files.toSorted((a, b) => b.stats.size - a.stats.size)
  if (!main) return []
  const stamps = files.map(({ stats }) => stampOf(stats))
  const stamp = stamps.map((one) => one.stamp).join()
  const updatedAt = Math.max(...stamps.map((one) => one.updatedAt))
  return [{ id, file: main.file, bytes: main.stats.size, updatedAt, stamp, extra: files.map(({ file }) => file) }]
}

function transcriptsIn(chats: string, unreadable: Unreadable[]): Transcript[] {
  const files = listFilesBelow(chats, 1, unreadable)
  const own = files.filter(({ file }) => dirname(file) === chats)
  const sessions = Map.groupBy(own, ({ file }) => sessionName.exec(basename(file))?.[1])
  return [
    ...[...sessions].flatMap(([id, candidates]) => (id ? sessionOf(id, candidates) : [])),
    ...files.flatMap(({ file, stats }) => (dirname(file) === chats ? [] : subagentOf(file, stats))),
  ]
}

/** The folder of the project that holds `chats`, if the file lies there. */
function projectAround({ file, parent }: Transcript): string | undefined {
  const chats = parent ? dirname(dirname(file)) : dirname(file)
  return basename(chats) === 'chats' ? dirname(chats) : undefined
}

/** One log holds the prompts of all of a project's sessions, so it is parsed only when it has changed. */
const promptLogs = new Map<string, { stamp: string; bySession: Map<string, JsonRecord[]> }>()

function readTyped(project: string | undefined, id: string): Set<string> {
  const file = project && join(project, 'logs.json')
  const stats = file && tolerating(file, [], () => statSync(file))
  if (!file || !stats) return new Set()
  const { stamp } = stampOf(stats)
  if (promptLogs.get(file)?.stamp !== stamp) {
    const entries = asRecords(parseRecord(`{"entries":${readSideFile(file)}}`)?.entries)
    promptLogs.set(file, { stamp, bySession: Map.groupBy(entries, ({ sessionId }) => asText(sessionId).slice(0, 8)) })
  }
  const own = promptLogs.get(file)?.bySession.get(id.slice(0, 8)) ?? []
  return new Set(own.map(({ message }) => asText(message).trim()))
}

/**
 * No record names the session's folder, but the header has its hash. Try each parent folder of the paths in the
 * records.
 */
function folderWithHash(record: JsonRecord, projectHash: unknown): string | undefined {
  const paths = [
    ...(textsOf(record.content)[0]?.match(/(?<=^ *- |directory: )(?:\/|[A-Za-z]:\\).*$/gm) ?? []).slice(0, 20),
    ...asRecords(record.toolCalls).flatMap(({ args, resultDisplay }) => [
      asText(asRecord(resultDisplay).filePath),
      asText(asRecord(args).file_path ?? asRecord(args).absolute_path),
    ]),
  ]
  const folders = paths.flatMap((path) =>
    [...path.slice(0, 1000).matchAll(/[\\/]|$/g)].map(({ index }) => path.slice(0, index)),
  )
  return folders.find((folder) => sha256(folder) === projectHash)
}

function registeredFolder(project: string): string | undefined {
  const registry = asRecord(parseRecord(readSideFile(join(project, '..', '..', 'projects.json')))?.projects)
  const name = basename(project)
  return (
    readSideFile(join(project, '.project_root')).trim() ||
    Object.keys(registry).find((folder) => registry[folder] === name || sha256(folder) === name)
  )
}

interface Cursor {
  position: Position
  state: LogState
  cwd: string | undefined
}

const filesOf = ({ extra, file }: Transcript): string[] => (extra as string[] | undefined) ?? [file]

/** Emits nothing, and gives undefined, if new lines change what the cursor has passed. */
async function readLog(transcript: Transcript, cursor: Cursor | undefined, sink: Sink): Promise<Reading | undefined> {
  const project = projectAround(transcript)
  const isSubagent = transcript.parent !== undefined
  const typed = readTyped(project, transcript.id)
  const log = new ChatLog({ isSubagent, typed, detail: sink.detail }, cursor?.state)
  let cwd = (project && registeredFolder(project)) || cursor?.cwd
  const take = (record: JsonRecord): void => {
    log.take(record)
    for (const message of cwd ? [] : [record, ...asRecords(record.messages)])
      cwd ||= folderWithHash(message, log.header.projectHash)
  }
  const lines: Lines[] = []
  // Later lines change earlier messages, so nothing is emitted before the last is read.
  for (const file of filesOf(transcript))
    lines.push(await readRecords(file, sink, take, { whole: true, from: cursor?.position }))
  if (log.isOutdated || (cursor && cwd !== cursor.cwd)) return undefined
  if (!cursor) tell(sink, { cwd })
  const state = log.emit(sink)
  // A subagent's summary is its result.
  const title = isSubagent ? undefined : asText(log.header.summary)
  tell(sink, { id: asText(log.header.sessionId), title, headless: project !== undefined && typed.size === 0 })
  const position = lines.length === 1 ? lines[0]?.position : undefined
  const skippedLines = lines.reduce((sum, one) => sum + one.skippedLines, 0)
  return { skippedLines, cursor: position?.seen && ({ position, state, cwd } satisfies Cursor) }
}

export const reader: Reader = {
  watched: (machine) => [{ folder: projectsFolder(machine), depth: 3 }],

  discover(machine) {
    const unreadable: Unreadable[] = []
    const folder = projectsFolder(machine)
    const projects = tolerating(folder, unreadable, () => readdirSync(folder)) ?? []
    const found = projects.flatMap((name) => transcriptsIn(join(folder, name, 'chats'), unreadable))
    // Moving to named project folders copied every session, and left the hashed folders behind.
    const newest = new Map(
      found.sort((a, b) => a.updatedAt - b.updatedAt).map((one) => [basename(one.file).replace(/l$/, ''), one]),
    )
    return { transcripts: [...newest.values()], unreadable }
  },

  async deletesAfterDays(machine) {
    const { parse } = await import('jsonc-parser')
    const settings = asRecord(parse(readSideFile(join(configFolder(machine), 'settings.json'))))
    const { enabled, maxAge = '30d' } = asRecord(asRecord(settings.general).sessionRetention)
    const [, amount, unit = ''] = /^(\d+)([hdwm])$/.exec(asText(maxAge)) ?? []
    return enabled === false || !amount ? undefined : Number(amount) * (daysIn[unit] ?? 1)
  },

  open(_machine, file, head) {
    const id = asText(asRecords(head).find((record) => 'projectHash' in record)?.sessionId)
    if (!id) return undefined
    const subagents = listFilesBelow(join(dirname(file), basename(id)), 0).flatMap(({ file, stats }) =>
      subagentOf(file, stats),
    )
    return [{ id, file, ...stampOf(statSync(file)) }, ...subagents]
  },

  async read(_machine, transcript, saved, sink) {
    const cursor = saved as Cursor | undefined
    const goesOn = cursor && filesOf(transcript).length === 1 && holds(transcript.file, cursor.position)
    const reading = goesOn && (await readLog(transcript, cursor, sink))
    if (reading) return reading
    if (cursor) sink.restart()
    return (await readLog(transcript, undefined, sink)) as Reading
  },
}
