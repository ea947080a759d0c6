import { readdirSync, type Stats } from 'node:fs'
import { basename, dirname, extname, join } from 'node:path'
import { recoverRecords } from '../damaged-line.ts'
import { cacheQuery } from '../database.ts'
import { listFilesBelow, noteDivergedCopy, readSideFile, tolerating } from '../folders.ts'
import { type Discovery, stampOf, type Transcript, type Unreadable } from '../reader.ts'
import { asText } from '../values.ts'

/** One file of a session. A rewind starts another, so a session can have several. */
export interface Rollout {
  file: string
  stats: Stats
  thread: string
  /** The last id in its name, by which a later rollout points back to it. */
  id: string
  /** A sync tool or a file manager changed its name. */
  isCopy: boolean
}

const uuid = '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}'
const rolloutName = new RegExp(String.raw`^rollout-.*?(${uuid})(?:_(${uuid}))?(.*)\.jsonl?(?:\.zst)?$`)

function rolloutsIn(folder: string, depth: number, unreadable?: Unreadable[]): Rollout[] {
  return listFilesBelow(folder, depth, unreadable).flatMap(({ file, stats }) => {
    const [, thread, rewound, suffix] = rolloutName.exec(basename(file)) ?? []
    return thread ? [{ file, stats, thread, id: rewound ?? thread, isCopy: suffix !== '' }] : []
  })
}

/** Ids start with the time. Of one rollout's forms, the plain file is the one that Codex appends to. */
const rank = ({ isCopy, id, thread, file }: Rollout): string =>
  `${Number(!isCopy)} ${id === thread ? '' : id} ${Number(file.endsWith('.jsonl'))}`
const bestFirst = (rollouts: Rollout[]): Rollout[] =>
  rollouts.sort((a, b) => (rank(a) === rank(b) ? b.stats.mtimeMs - a.stats.mtimeMs : rank(a) < rank(b) ? 1 : -1))

function rolloutsOfStore(root: string, unreadable?: Unreadable[]): Rollout[] {
  return ['sessions', 'archived_sessions'].flatMap((name) => rolloutsIn(join(root, name), 3, unreadable))
}

/** The store that a file lies in, if it does. */
export function storeAround(file: string): string | undefined {
  return /^(.*)[\\/](?:archived_)?sessions(?:[\\/]\d+){0,3}$/s.exec(dirname(file))?.[1]
}

/** The rollouts that a file can refer to: those of its store, or else those beside it. */
export function rolloutsAround(file: string): Rollout[] {
  const root = storeAround(file)
  return bestFirst(root === undefined ? rolloutsIn(dirname(file), 0) : rolloutsOfStore(root))
}

interface Row {
  id: string
  rollout_path: string
  name: string | null
}

const indexRows = cacheQuery((database) => {
  const named = database.prepare("SELECT 1 FROM pragma_table_info('threads') WHERE name = 'name'").get()
  return database.prepare<[], Row>(`SELECT id, rollout_path, ${named ? '' : 'NULL AS'} name FROM threads`).all()
})

/** Each session's title, and the name of the file that Codex would resume. The rollouts suffice without either. */
export function readSessionIndex(root: string): Map<string, { title?: string; current?: string }> {
  const index = new Map<string, { title?: string; current?: string }>()
  const { records } = recoverRecords(
    Buffer.from(readSideFile(join(root, 'session_index.jsonl')).replaceAll('\n', '\0')),
  )
  for (const { id, thread_name } of records) index.set(asText(id), { title: asText(thread_name) || undefined })
  const database = (tolerating(root, [], () => readdirSync(root)) ?? [])
    .filter((name) => /^state_\d+\.sqlite$/.test(name))
    .sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
    .at(-1)
  const rows = database ? tolerating(root, [], () => indexRows(join(root, database))) : undefined
  for (const { id, rollout_path, name } of rows ?? []) {
    index.set(id, { title: name || index.get(id)?.title, current: asText(rollout_path).split(/[\\/]/).at(-1) })
  }
  return index
}

export function transcriptOf(id: string, file: string, stats: Stats, title?: string): Transcript {
  const { stamp, ...rest } = stampOf(stats)
  return { id, file, ...rest, stamp: `${stamp}:${title ?? ''}`, extra: { title } }
}

export function discoverStore(root: string): Discovery {
  const unreadable: Unreadable[] = []
  const threads = Map.groupBy(rolloutsOfStore(root, unreadable), ({ thread }) => thread)
  const index = threads.size > 0 ? readSessionIndex(root) : undefined
  const transcripts = [...threads].flatMap(([id, rollouts]) => {
    const { title, current } = index?.get(id) ?? {}
    const isCurrent = ({ file }: Rollout): boolean => basename(file, '.zst') === current?.replace(/\.zst$/, '')
    const rollout = bestFirst(rollouts).find(isCurrent) ?? rollouts[0]
    for (const copy of rollouts.filter(({ isCopy }) => isCopy)) {
      const original = rollouts.find((other) => other.id === copy.id && !other.isCopy)
      if (original && extname(original.file) === extname(copy.file))
        noteDivergedCopy(copy.file, original.file, unreadable)
    }
    return rollout ? [transcriptOf(id, rollout.file, rollout.stats, title)] : []
  })
  return { transcripts, unreadable }
}
