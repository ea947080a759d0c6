import { hash } from 'node:crypto'
import { readdirSync, type Stats, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Machine } from '../../system/machine.ts'
import { parseRecord } from '../damaged-line.ts'
import { filesBelow, sideText, tolerating } from '../folders.ts'
import { type JsonRecord, readRecords } from '../lines.ts'
import { type Reader, stampOf, type Transcript, type Unreadable } from '../reader.ts'
import { asRecord, asRecords, asText, tell, textsOf } from '../values.ts'
import { geminiCli } from './index.ts'
import { Log } from './log.ts'

const projectsFolder = (machine: Machine): string => join(geminiCli.configFolder(machine), 'tmp')
const sessionName = /^session-.*-([0-9a-f]{8})(.*)\.json(l?)$/
const subagentName = /^([\w-]+)\.jsonl?$/

function subagentOf(file: string, stats: Stats): Transcript[] {
  const id = subagentName.exec(basename(file))?.[1]
  return id ? [{ id, parent: basename(dirname(file)), file, ...stampOf(stats) }] : []
}

/** One file for each session: the newer format before the older, then the original before a sync tool's copy. */
function transcriptsIn(chats: string, unreadable: Unreadable[]): Transcript[] {
  const subagents: Transcript[] = []
  const best = new Map<string, { rank: number; transcript: Transcript }>()
  for (const { file, stats } of filesBelow(chats, 1, unreadable)) {
    const [, id, suffix, lines] = sessionName.exec(basename(file)) ?? []
    if (dirname(file) !== chats) subagents.push(...subagentOf(file, stats))
    else if (id) {
      // Starting with `--resume` can leave a second, nearly empty file under the same id.
      const rank = (lines ? 2e12 : 0) + (suffix ? 0 : 1e12) + stats.size
      if (rank > (best.get(id)?.rank ?? -1)) best.set(id, { rank, transcript: { id, file, ...stampOf(stats) } })
    }
  }
  return [...[...best.values()].map(({ transcript }) => transcript), ...subagents]
}

/** The folder of the project that holds `chats`, if the file lies there. */
function projectAround({ file, parent }: Transcript): string | undefined {
  const chats = parent ? dirname(dirname(file)) : dirname(file)
  return basename(chats) === 'chats' ? dirname(chats) : undefined
}

function typedIn(project: string | undefined, id: string): Set<string> {
  const log = project ? parseRecord(`{"entries":${sideText(join(project, 'logs.json'))}}`) : undefined
  const own = asRecords(log?.entries).filter(({ sessionId }) => asText(sessionId).startsWith(id))
  return new Set(own.map(({ message }) => asText(message).trim()))
}

/** No record names the session's folder, but the header has its hash, and it lies on the way to some path in them. */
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
  return folders.find((folder) => hash('sha256', folder) === projectHash)
}

function registeredFolder(project: string): string | undefined {
  const registry = asRecord(parseRecord(sideText(join(project, '..', '..', 'projects.json')))?.projects)
  const name = basename(project)
  return (
    sideText(join(project, '.project_root')).trim() ||
    Object.keys(registry).find((folder) => registry[folder] === name || hash('sha256', folder) === name)
  )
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

  open(_machine, file, head) {
    const id = asText(asRecords(head).find((record) => 'projectHash' in record)?.sessionId)
    if (!id) return undefined
    const subagents = filesBelow(join(dirname(file), basename(id)), 0).flatMap(({ file, stats }) =>
      subagentOf(file, stats),
    )
    return [{ id, file, ...stampOf(statSync(file)) }, ...subagents]
  },

  // Later lines change earlier messages, so each read takes the whole file.
  async read(_machine, transcript, _cursor, sink) {
    const project = projectAround(transcript)
    const isSubagent = transcript.parent !== undefined
    const log = new Log({ isSubagent, typed: typedIn(project, transcript.id), detail: sink.detail })
    let cwd = project && registeredFolder(project)
    const take = (record: JsonRecord): void => {
      log.take(record)
      for (const message of cwd ? [] : [record, ...asRecords(record.messages)])
        cwd ||= folderWithHash(message, log.header.projectHash)
    }
    const { skippedLines } = await readRecords(transcript.file, sink, take, { whole: true })
    // A subagent's summary is its result.
    const title = isSubagent ? undefined : asText(log.header.summary)
    tell(sink, { id: asText(log.header.sessionId), cwd, title })
    log.emit(sink)
    return { skippedLines }
  },
}
