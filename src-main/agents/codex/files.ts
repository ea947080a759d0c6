import { createReadStream, existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import { decompressZstd } from '../../system/zstd.ts'
import type { Role, SessionFile, SessionFiles } from '../files.ts'
import { readRecords } from '../lines.ts'
import { asRecord, asText, textsOf } from '../values.ts'
import { pastedPaths } from './pasted.ts'
import { type Rollout, rolloutsAround, storeAround } from './store.ts'

interface Meta {
  history_base?: { thread_id?: string }
  parent_thread_id?: string
}

/** The first record. One that cannot be read links to nothing. */
async function readMeta(file: string): Promise<Meta> {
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

async function findBases(file: string, rollouts: Rollout[]): Promise<Rollout[]> {
  const bases: Rollout[] = []
  for (let current = file; ; ) {
    const id = (await readMeta(current)).history_base?.thread_id
    const base = rollouts.find((rollout) => rollout.id === id)
    if (!base || base.file === file || bases.includes(base)) return bases
    bases.push(base)
    current = base.file
  }
}

/** Ids sort by time and a subagent starts after its parent, so only later rollouts need to be opened. */
async function findSubagents(thread: string, rollouts: Rollout[]): Promise<Rollout[]> {
  const threads = new Set([thread])
  const found: Rollout[] = []
  const later = rollouts.filter((rollout) => rollout.id > thread && rollout.thread !== thread && !rollout.isCopy)
  for (const rollout of later.sort((a, b) => a.id.localeCompare(b.id))) {
    if (found.some(({ id }) => id === rollout.id)) continue
    if (!threads.has((await readMeta(rollout.file)).parent_thread_id ?? '')) continue
    threads.add(rollout.thread)
    found.push(rollout)
  }
  return found
}

async function findPasted(transcripts: string[]): Promise<SessionFile[]> {
  const store = storeAround(transcripts[0] ?? '')
  if (store === undefined || !existsSync(join(store, 'attachments'))) return []
  const paths = new Set<string>()
  for (const transcript of transcripts) {
    await readRecords(transcript, { bytesRead: 0, full: false }, ({ payload }) => {
      const { type, message, item } = asRecord(payload)
      const texts =
        type === 'user_message'
          ? [asText(message)]
          : asRecord(item).type === 'UserMessage'
            ? textsOf(asRecord(item).content)
            : []
      for (const path of texts.flatMap(pastedPaths)) paths.add(path)
    })
  }
  return [...paths]
    .map((path) => ({ role: 'side' as const, path, file: join(store, path) }))
    .filter(({ file }) => existsSync(file))
}

export const files: SessionFiles = {
  async list({ id, file }) {
    const rollouts = rolloutsAround(file)
    const bases = await findBases(file, rollouts)
    const subagents = await findSubagents(id, rollouts)
    const as = (role: Role) => (rollout: { file: string }) => ({
      role,
      path: basename(rollout.file),
      file: rollout.file,
    })
    const pasted = await findPasted([file, ...bases.map((base) => base.file)])
    return [as('transcript')({ file }), ...bases.map(as('base')), ...subagents.map(as('subagent')), ...pasted]
  },
}
