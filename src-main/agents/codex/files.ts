import { createReadStream } from 'node:fs'
import { basename } from 'node:path'
import { decompressZstd } from '../../system/zstd.ts'
import type { Role, SessionFiles } from '../files.ts'
import { type Rollout, rolloutsAround } from './store.ts'

interface Meta {
  history_base?: { thread_id?: string }
  parent_thread_id?: string
}

/** The first record. One that cannot be read links to nothing. */
async function metaOf(file: string): Promise<Meta> {
  const raw = createReadStream(file)
  const parts: Buffer[] = []
  try {
    for await (const part of file.endsWith('.zst') ? decompressZstd(raw) : raw) {
      parts.push(part)
      if (part.includes('}\n') || part.includes('}\r\n') || parts.length > 256) break
    }
    return JSON.parse(Buffer.concat(parts).toString('utf8').trimStart().split('\n', 1)[0] ?? '').payload ?? {}
  } catch {
    return {}
  }
}

async function basesOf(file: string, rollouts: Rollout[]): Promise<Rollout[]> {
  const bases: Rollout[] = []
  for (let current = file; ; ) {
    const id = (await metaOf(current)).history_base?.thread_id
    const base = rollouts.find((rollout) => rollout.id === id)
    if (!base || base.file === file || bases.includes(base)) return bases
    bases.push(base)
    current = base.file
  }
}

/** Ids start with the time and a subagent follows its parent, so only later rollouts are opened, parents first. */
async function subagentsOf(thread: string, rollouts: Rollout[]): Promise<Rollout[]> {
  const threads = new Set([thread])
  const found: Rollout[] = []
  const later = rollouts.filter((rollout) => rollout.id > thread && rollout.thread !== thread && !rollout.isCopy)
  for (const rollout of later.sort((a, b) => a.id.localeCompare(b.id))) {
    if (found.some(({ id }) => id === rollout.id)) continue
    if (!threads.has((await metaOf(rollout.file)).parent_thread_id ?? '')) continue
    threads.add(rollout.thread)
    found.push(rollout)
  }
  return found
}

export const files: SessionFiles = {
  async list({ id, file }) {
    const rollouts = rolloutsAround(file)
    const bases = await basesOf(file, rollouts)
    const subagents = await subagentsOf(id, rollouts)
    const as = (role: Role) => (rollout: { file: string }) => ({
      role,
      path: basename(rollout.file),
      file: rollout.file,
    })
    return [as('transcript')({ file }), ...bases.map(as('base')), ...subagents.map(as('subagent'))]
  },
}
