import { join } from 'node:path'
import type { AgentId } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import type { Reading, Sink, Transcript } from '../agents/reader.ts'
import { tell } from '../agents/values.ts'
import type { PackedFile } from '../chunks/unpack.ts'
import { Store } from '../store/store.ts'
import type { Machine } from '../system/machine.ts'
import type { FoundTranscript } from './tables/transcripts.ts'

// A kept session is one that its agent deleted, and that Baton reads from its last checkpoint.

const prefix = 'checkpoint:'

export const isKept = (source: string): boolean => source.startsWith(prefix)

/** `files` are all that its reader opens, and `path` is the one that holds the transcript itself. */
export interface KeptTranscript extends Transcript {
  packed: { path: string; files: PackedFile[] }
  /** The session's folder, which some agents record only outside its transcript. */
  cwd: string
}

export interface KeptSession {
  checkpoint: string
  /** The agent's id of the session. */
  id: string
}

export const listKeptSessions = (store: Store): KeptSession[] =>
  store.all('SELECT checkpoint, native_id AS id FROM kept_sessions')

/** The transcripts are listed once, since there may be thousands of sessions and a checkpoint never changes. */
export function addKeptSession(
  store: Store,
  { checkpoint, id }: KeptSession,
  agent: AgentId,
  transcripts: KeptTranscript[],
): void {
  const source = prefix + checkpoint
  const found = transcripts.map((one) => ({
    agent,
    source,
    transcript: { ...one, file: `${source}/${one.packed.path}`, stamp: checkpoint },
  }))
  store.insert('kept_sessions', { checkpoint, nativeId: id, transcripts: JSON.stringify(found) }, 'IGNORE')
}

export function removeKeptSession(store: Store, { checkpoint }: KeptSession): void {
  store.run('DELETE FROM kept_sessions WHERE checkpoint = ?', checkpoint)
}

export function findKeptTranscripts(machine: Machine, isWanted: (id: string) => boolean): FoundTranscript[] {
  const store = new Store(machine)
  try {
    const rows = store.isNew
      ? []
      : store.all<{ id: string; transcripts: string }>('SELECT native_id AS id, transcripts FROM kept_sessions')
    return rows.flatMap(({ id, transcripts }) => (isWanted(id) ? JSON.parse(transcripts) : []))
  } finally {
    store.close()
  }
}

/** Reads a transcript, whether it lies in a file or in a checkpoint. */
export async function readTranscript(
  machine: Machine,
  agent: AgentId,
  transcript: Transcript | KeptTranscript,
  cursor: unknown,
  sink: Sink,
): Promise<Reading> {
  const reader = await agents[agent].reader()
  if (!('packed' in transcript)) return reader.read(machine, transcript, cursor, sink)
  const { withUnpacked } = await import('../chunks/unpack.ts')
  return withUnpacked(machine, transcript.packed.files, async (folder) => {
    const unpacked = { ...transcript, file: join(folder, transcript.packed.path), isTemporary: true }
    if (!transcript.parent) tell(sink, { cwd: transcript.cwd })
    // A cursor would not outlast the folder, so this reads to the end.
    let reading = await reader.read(machine, unpacked, undefined, sink)
    while (reading.more) reading = await reader.read(machine, unpacked, reading.cursor, sink)
    return { skippedLines: reading.skippedLines }
  })
}
