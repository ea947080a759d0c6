import { readdirSync, readFileSync, statSync } from 'node:fs'
import { basename, dirname, join, sep } from 'node:path'
import { decodeText } from '../../system/encoding.ts'
import { messageOf, Refusal } from '../../system/errors.ts'
import { unlessMissing } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import type { Line } from '../events.ts'
import { noteDivergedCopy } from '../folders.ts'
import type { Position } from '../lines.ts'
import { type Discovery, type Reader, stampOf, type Transcript } from '../reader.ts'
import { config } from './config.ts'
import type { ClaudeState } from './interpreter.ts'
import { blocksOf, type ClaudeRecord, isClaudeRecord, outputOf, stringOr } from './records.ts'
import { readSettingsFile } from './settings.ts'

const uuid = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/i
const subagentName = /^agent-([^. ]+)\.jsonl$/

const projectsOf = (machine: Machine): string => join(config.folder(machine), 'projects')

/** One file or folder that cannot be read never hides the others. */
function attempt<T>(found: Discovery, file: string, read: () => T): T | undefined {
  try {
    return unlessMissing(read)
  } catch (error) {
    found.unreadable.push({ file, message: messageOf(error) })
    return undefined
  }
}

function add(found: Discovery, file: string, id: string, parent?: string): void {
  const stats = attempt(found, file, () => statSync(file))
  if (stats?.isFile()) found.transcripts.push({ id, parent, file, ...stampOf(stats) })
}

function addSubagents(found: Discovery, sideFolder: string, parent: string): void {
  const folder = join(sideFolder, 'subagents')
  for (const path of attempt(found, folder, () => readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? []) {
    const id = subagentName.exec(basename(path))?.[1]
    if (id) add(found, join(folder, path), id, parent)
  }
}

function addProject(found: Discovery, folder: string, wanted: (id: string) => boolean): void {
  const names = new Set(attempt(found, folder, () => readdirSync(folder)))
  for (const name of names) {
    if (!name.endsWith('.jsonl') || name.startsWith('.')) continue
    const subagent = subagentName.exec(name)?.[1]
    const id = subagent ?? uuid.exec(name)?.[0] ?? name.slice(0, -'.jsonl'.length)
    // A sync tool's copy counts only when the original is gone.
    const isCopy = !subagent && name !== `${id}.jsonl` && names.has(`${id}.jsonl`)
    if (!wanted(id)) continue
    if (isCopy) {
      noteDivergedCopy(join(folder, name), join(folder, `${id}.jsonl`), found.unreadable)
      continue
    }
    add(found, folder + sep + name, id)
    if (names.has(id)) addSubagents(found, join(folder, id), id)
  }
}

function readDescription(file: string): string | undefined {
  try {
    return stringOr(JSON.parse(decodeText(readFileSync(file.replace(/\.jsonl$/, '.meta.json')))).description)
  } catch {
    return undefined
  }
}

export const reader: Reader = {
  watched: (machine) => [
    { folder: projectsOf(machine), depth: 1 },
    { folder: join(config.folder(machine), 'sessions'), depth: 0 },
  ],

  discover(machine, wanted = () => true) {
    const found: Discovery = { transcripts: [], unreadable: [] }
    const root = projectsOf(machine)
    for (const key of attempt(found, root, () => readdirSync(root)) ?? []) addProject(found, join(root, key), wanted)
    return found
  },

  async deletesAfterDays(machine) {
    const { cleanupPeriodDays } = readSettingsFile(join(config.folder(machine), 'settings.json'))
    return typeof cleanupPeriodDays === 'number' ? cleanupPeriodDays : 30
  },

  open(_machine, file, head) {
    const records = head as ClaudeRecord[]
    if (!records.some(isClaudeRecord)) return undefined
    const name = basename(file)
    const stem = name.replace(/\.jsonl(?:\.zst)?$/, '')
    const recorded = stringOr(records.find(({ sessionId }) => sessionId)?.sessionId)
    const id = subagentName.exec(name)?.[1] ?? uuid.exec(name)?.[0] ?? recorded ?? stem
    const transcripts: Transcript[] = [{ id, file, ...stampOf(statSync(file)) }]
    addSubagents({ transcripts, unreadable: [] }, join(dirname(file), uuid.test(name) ? id : stem), id)
    return transcripts
  },

  async read(_machine, { file, parent, isTemporary }, saved, sink) {
    const [{ holds, readRecords }, { Interpreter }] = await Promise.all([
      import('../lines.ts'),
      import('./interpreter.ts'),
    ])
    let cursor = saved as { position: Position; state: ClaudeState } | undefined
    if (cursor && !holds(file, cursor.position)) {
      sink.restart()
      cursor = undefined
    }
    const isSubagent = subagentName.test(basename(file))
    const title = isSubagent && readDescription(file)
    if (title) sink.emit({ type: 'about', title })
    const interpreter = new Interpreter(sink, isSubagent, cursor?.state, parent)
    let records = 0
    const take = (record: ClaudeRecord, line?: Line): void => {
      records++
      interpreter.take(record, isTemporary ? undefined : line)
    }
    const { position, skippedLines, more } = await readRecords(file, sink, take, {
      from: cursor?.position,
      lastBytes: sink.lastBytes,
      skimming: interpreter.skimming,
    })
    const state = interpreter.finish()
    if (!state.recognised && !more && records + position.skipped > 0) {
      const cause =
        records > 0 ? 'its records are not those that Claude Code writes' : 'none of its lines is a JSON record'
      throw new Refusal('not-a-transcript', `${file} is no transcript: ${cause}.`)
    }
    return { cursor: { position, state }, skippedLines, more }
  },

  outputIn(record: ClaudeRecord, call) {
    const block = blocksOf(record.message?.content).find(({ tool_use_id }) => tool_use_id === call)
    return block && outputOf(block, record)
  },
}
