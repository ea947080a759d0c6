import { buffer } from 'node:stream/consumers'
import type { AgentId } from '../agents/agent.ts'
import { requireInstaller } from '../agents/index.ts'
import type { Installer, SessionRows } from '../agents/installer.ts'
import type { Chunks } from '../chunks/chunks.ts'
import type { Chunk } from '../chunks/cut.ts'
import { sha256 } from '../system/hash.ts'
import { type Bytes, streamOf } from '../system/streams.ts'

/** One session to write into its agent's database. */
export interface RowsChange {
  agent: AgentId
  database: string
  id: string
  content(): Bytes
}

export interface RowsEdit extends Omit<RowsChange, 'content'> {
  /** The rows that it had. None where the session is new. */
  before: Chunk[]
  /** Hashes of the conversation alone, since an agent changes a row even to note that it was looked at. */
  conversation: { before: string; after: string }
}

async function loadRowInstaller({ agent }: Pick<RowsChange, 'agent'>): Promise<Installer & { rows: SessionRows }> {
  return (await requireInstaller(agent)) as Installer & { rows: SessionRows }
}

async function hashConversation(installer: Installer, lines: Buffer): Promise<string> {
  const batches = await Array.fromAsync(installer.fingerprints([{ role: 'transcript', name: '', read: () => [lines] }]))
  return lines.length === 0 ? '' : sha256(batches.flat().sort().join())
}

/** Keeps the rows that will be replaced. `commit` then writes the new ones. */
export async function stageRows(chunks: Chunks, change: RowsChange): Promise<{ edit: RowsEdit; commit(): void }> {
  const { content, ...place } = change
  const installer = await loadRowInstaller(change)
  const [before, after] = [installer.rows.read(place.database, place.id), await buffer(streamOf(content()))]
  const conversation = {
    before: await hashConversation(installer, before),
    after: await hashConversation(installer, after),
  }
  return {
    edit: { ...place, before: await chunks.put([before]), conversation },
    commit: () => installer.rows.write(place.database, place.id, after),
  }
}

/** `changed`: the session has gone on since, or was deleted. */
export async function compareRows(edit: RowsEdit): Promise<'before' | 'after' | 'changed'> {
  const installer = await loadRowInstaller(edit)
  const now = await hashConversation(installer, installer.rows.read(edit.database, edit.id))
  return now === edit.conversation.after ? 'after' : now === edit.conversation.before ? 'before' : 'changed'
}

export async function revertRows(chunks: Chunks, edit: RowsEdit): Promise<void> {
  const { rows } = await loadRowInstaller(edit)
  rows.write(edit.database, edit.id, await buffer(streamOf(chunks.read(edit.before))))
}
