import { createReadStream } from 'node:fs'
import { basename, join } from 'node:path'
import { pipeline } from 'node:stream'
import { createZstdDecompress } from 'node:zlib'
import { filesUnder, type Role, type SessionFiles } from '../files.ts'

interface Rollout {
  file: string
  thread: string
  /** The last id in its name, by which a later rollout points back to it. */
  id: string
}

interface Meta {
  history_base?: { thread_id?: string }
  parent_thread_id?: string
}

const rolloutName = /^rollout-.+?-([0-9a-f-]{36})(?:_([0-9a-f-]{36}))?\.jsonl(?:\.zst)?$/

function rolloutsBeside(transcript: string): Rollout[] {
  const root = transcript.match(/^(.*)[\\/](?:archived_)?sessions[\\/]/s)?.[1]
  if (root === undefined) return []
  return ['sessions', 'archived_sessions']
    .flatMap((folder) => filesUnder('base', join(root, folder)))
    .flatMap(({ file }) => {
      const [, thread, rewound] = basename(file).match(rolloutName) ?? []
      return thread ? [{ file, thread, id: rewound ?? thread }] : []
    })
}

/** The first record. One that cannot be read links to nothing. */
async function metaOf(file: string): Promise<Meta> {
  const raw = createReadStream(file)
  const parts: Buffer[] = []
  try {
    for await (const part of file.endsWith('.zst') ? pipeline(raw, createZstdDecompress(), () => {}) : raw) {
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
async function subagentsOf(threads: Set<string>, rollouts: Rollout[]): Promise<Rollout[]> {
  const [oldest = ''] = [...threads].sort()
  const found: Rollout[] = []
  const later = rollouts.filter((rollout) => rollout.id > oldest && !threads.has(rollout.thread))
  for (const rollout of later.sort((a, b) => (a.id < b.id ? -1 : 1))) {
    if (!threads.has((await metaOf(rollout.file)).parent_thread_id ?? '')) continue
    threads.add(rollout.thread)
    found.push(rollout)
  }
  return found
}

export const files: SessionFiles = {
  async list({ id, file }) {
    const rollouts = rolloutsBeside(file)
    const bases = await basesOf(file, rollouts)
    const subagents = await subagentsOf(new Set([id, ...bases.map(({ thread }) => thread)]), rollouts)
    const as = (role: Role) => (rollout: { file: string }) => ({
      role,
      path: basename(rollout.file),
      file: rollout.file,
    })
    return [as('transcript')({ file }), ...bases.map(as('base')), ...subagents.map(as('subagent'))]
  },
}
