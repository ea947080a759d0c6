import { Refusal } from '../../system/errors.ts'
import type { Bytes } from '../../system/streams.ts'
import { decompressZstd } from '../../system/zstd.ts'
import type { JsonRecord } from '../damaged-line.ts'
import type { CarriedFile, InstallFinding } from '../installer.ts'
import { objectOf, readRecordLines } from '../rewrite.ts'

const rolloutName = /^rollout-(\d{4})-(\d\d)-(\d\d)T[\d-]{8}-([0-9a-f-]{36})(?:_([0-9a-f-]{36}))?\.jsonl(?:\.zst)?$/

/** What a rollout's file name says. `id` is the one by which a later rollout points back to it. */
export function partsOfName(name: string): { day: string[]; thread: string; id: string } | undefined {
  const [, year = '', month = '', day = '', thread, rewound] = name.match(rolloutName) ?? []
  return thread ? { day: [year, month, day], thread, id: rewound ?? thread } : undefined
}

function readPlainBytes({ name, read }: Pick<CarriedFile, 'name' | 'read'>): Bytes {
  if (!name.endsWith('.zst')) return read()
  return (async function* () {
    let size = 0
    for await (const chunk of decompressZstd(read())) {
      size += chunk.length
      if (size > 4 * 2 ** 30) throw new Refusal('too-large', `${name} is over 4 GB, the most that Baton reads.`)
      yield chunk
    }
  })()
}

/** A rollout's first record, which must describe it. */
export async function readSessionMeta(rollout: Pick<CarriedFile, 'name' | 'read'>): Promise<JsonRecord> {
  for await (const [first] of readRecordLines(readPlainBytes(rollout))) {
    if (first?.record.type === 'session_meta') return first.record
    if (first) break
  }
  throw new Refusal('not-a-rollout', `${rollout.name} is not a Codex rollout: it does not start with session_meta.`)
}

export const historyBase = (meta: JsonRecord): JsonRecord => objectOf(objectOf(meta.payload).history_base)

/** The rollouts that a thread is made of, oldest first, each with the ordinal at which the next takes over. */
async function readRolloutChain(
  rollout: CarriedFile,
  files: CarriedFile[],
): Promise<{ rollout: CarriedFile; end: number }[]> {
  let link = { rollout, end: Number.POSITIVE_INFINITY }
  const chain = [link]
  for (;;) {
    const { thread_id: id, end_ordinal_exclusive: end } = historyBase(await readSessionMeta(link.rollout))
    if (typeof id !== 'string') return chain
    const base = files.find(({ name }) => partsOfName(name)?.id === id)
    if (!base || chain.some((known) => known.rollout === base) || typeof end !== 'number') {
      throw new Refusal('missing-base', `${link.rollout.name} continues a rollout that is missing.`)
    }
    link = { rollout: base, end: Math.min(link.end, end) }
    chain.unshift(link)
  }
}

/** The live branch of a thread, across rewinds and forks, without any `session_meta`. */
export async function* readLiveRecords(
  rollout: CarriedFile,
  files: CarriedFile[],
  findings?: Set<InstallFinding>,
): AsyncGenerator<JsonRecord[]> {
  for (const { rollout: part, end } of await readRolloutChain(rollout, files)) {
    for await (const lines of readRecordLines(readPlainBytes(part), findings)) {
      yield lines
        .map(({ record }) => record)
        .filter(({ type, ordinal }) => type !== 'session_meta' && !(typeof ordinal === 'number' && ordinal >= end))
    }
  }
}
