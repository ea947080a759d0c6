import { readdirSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { parseDocument } from 'yaml'
import { oneLine } from '../../system/text.ts'
import { readSideFile, tolerating } from '../folders.ts'
import { holds, type Position, readRecords } from '../lines.ts'
import { type Reader, stampOf, type Transcript, type Unreadable } from '../reader.ts'
import { asRecord, asRecords, asText, tell, todosOf } from '../values.ts'
import { sessionsFolder } from './config.ts'
import { type CopilotState, freshState, readCopilotRecord } from './records.ts'
import { readTodos } from './todos.ts'

interface Cursor {
  file: string
  position: Position
  state: CopilotState
}

const workspaceOf = (transcript: string): string => join(dirname(transcript), 'workspace.yaml')

function statTranscript(id: string, file: string): Transcript {
  const own = stampOf(statSync(file))
  // A rename changes only that file.
  const renamedAt = statSync(workspaceOf(file), { throwIfNoEntry: false })?.mtimeMs
  return { id, file, ...own, stamp: `${own.stamp}:${renamedAt}` }
}

/** Until it has a title, a session is named after its first prompt, which may be a packet. */
function readTitle(transcript: string, opening = ''): string | undefined {
  const workspace = parseDocument(readSideFile(workspaceOf(transcript)))
  const name = asText(workspace.get('name') ?? workspace.get('summary'))
  const isPrompt = !workspace.get('user_named') && oneLine(opening).startsWith(oneLine(name).slice(0, 40))
  return isPrompt ? undefined : name
}

export const reader: Reader = {
  watched: (machine) => [{ folder: sessionsFolder(machine), depth: 1 }],

  discover(machine, wanted = () => true) {
    const unreadable: Unreadable[] = []
    const folder = sessionsFolder(machine)
    const entries = tolerating(folder, unreadable, () => readdirSync(folder, { withFileTypes: true })) ?? []
    const transcripts = entries.flatMap((entry) => {
      // Early versions kept a session as one file.
      const id = entry.isFile() ? /^(.+)\.jsonl$/.exec(entry.name)?.[1] : entry.name
      const file = join(folder, entry.name, entry.isFile() ? '' : 'events.jsonl')
      return (id && wanted(id) && tolerating(file, unreadable, () => statTranscript(id, file))) || []
    })
    return { transcripts, unreadable }
  },

  open(_machine, file, head) {
    const id = asText(asRecord(asRecords(head).find(({ type }) => type === 'session.start')?.data).sessionId)
    return id ? [statTranscript(id, file)] : undefined
  },

  async read(_machine, { file }, saved, sink) {
    const cursor = saved as Cursor | undefined
    const earlier = cursor?.file === file && holds(file, cursor.position) ? cursor : undefined
    if (cursor && !earlier) sink.restart()
    const state = earlier ? structuredClone(earlier.state) : freshState()
    const { position, skippedLines, more } = await readRecords(
      file,
      sink,
      (record) => readCopilotRecord(state, sink, record),
      { from: earlier?.position, lastBytes: sink.lastBytes },
    )
    tell(sink, { title: readTitle(file, state.opening) })
    const todos = readTodos(file)?.map(({ title, status }) => ({
      title,
      status: status === 'done' ? 'completed' : status,
    }))
    if (todos) sink.emit({ type: 'todos', todos: todosOf(todos, 'title') })
    return { cursor: { file, position, state }, skippedLines, more }
  },
}
