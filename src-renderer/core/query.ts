import { useCallback, useRef, useSyncExternalStore } from 'react'
import type { InputOf, OperationName, ResultOf } from '../../src-main/api/operations.ts'
import { listen } from './desktop.ts'
import { type CallError, request } from './request.ts'

export interface Query<Data> {
  /** Undefined until the first answer. It keeps its identity while the answer stays the same. */
  data: Data | undefined
  error: CallError | undefined
  reload(): void
}

const keptUnused = 40
const longestRestMs = 400
/** Leases and liveness move with the clock, which sends no event. */
const tickMs = 60_000
const ticking: OperationName[] = [
  'status',
  'board',
  'relief list',
  'relief show',
  'relief resets',
  'sync status',
  'sync list',
  'problems',
]

/** One operation with one input, shared by every component that shows it. */
class LiveQuery {
  state: Query<unknown> = { data: undefined, error: undefined, reload: () => void this.load() }
  readonly watchers = new Set<() => void>()
  readonly name: OperationName
  readonly live: boolean
  readonly #input: object
  #json: string | undefined
  #loading = false
  #stale = false

  constructor(name: OperationName, input: object, live: boolean) {
    this.name = name
    this.#input = input
    this.live = live
  }

  /** However many changes arrive during one request, one more follows it. */
  async load(): Promise<void> {
    this.#stale = true
    if (this.#loading) return
    this.#loading = true
    while (this.#stale && this.watchers.size > 0) {
      this.#stale = false
      const asked = performance.now()
      // A query that reports progress is indexing in the watcher's stead, so nothing else tells of what it has read.
      await request(this.name, this.#input, { onProgress: refreshQueries }).then(
        (json) => this.#answered(json),
        (error) => this.#set({ error }),
      )
      // Under a stream of changes, a costly query must leave the core time for the rest.
      const rest = Math.min(longestRestMs, 2 * (performance.now() - asked))
      if (this.#stale) await new Promise((resolve) => setTimeout(resolve, rest))
    }
    this.#loading = false
  }

  #answered(json: string): void {
    if (json === this.#json && !this.state.error) return
    this.#json = json
    this.#set({ data: JSON.parse(json), error: undefined })
  }

  #set(changes: Partial<Query<unknown>>): void {
    this.state = { ...this.state, ...changes }
    for (const watcher of this.watchers) watcher()
  }
}

const queries = new Map<string, LiveQuery>()
const idle: Query<never> = { data: undefined, error: undefined, reload() {} }

function queryFor(name: OperationName, input: object, live: boolean): LiveQuery {
  const key = JSON.stringify([name, input, live])
  const known = queries.get(key)
  if (known) return known
  const unused = [...queries].filter(([, query]) => query.watchers.size === 0)
  for (const [oldKey] of unused.slice(0, -keptUnused)) queries.delete(oldKey)
  const query = new LiveQuery(name, input, live)
  queries.set(key, query)
  return query
}

/**
 * The result of an operation that only reads, asked again whenever anything changes. A null input asks nothing.
 * With `live: false` it is asked once each time it appears, and on `reload`: for answers that are costly.
 */
export function useQuery<Name extends OperationName>(
  name: Name,
  input: InputOf<Name> | null,
  { live = true } = {},
): Query<ResultOf<Name>> {
  const query = input && queryFor(name, input, live)
  const subscribe = useCallback(
    (watcher: () => void) => {
      query?.watchers.add(watcher)
      if (query?.watchers.size === 1) void query.load()
      return () => query?.watchers.delete(watcher)
    },
    [query],
  )
  return useSyncExternalStore(subscribe, () => query?.state ?? idle) as Query<ResultOf<Name>>
}

/** The latest value that was not undefined: what to keep on screen while a changed input is answered. */
export function useLatest<Value>(value: Value | undefined): Value | undefined {
  const latest = useRef(value)
  if (value !== undefined) latest.current = value
  return latest.current
}

function refreshWhere(isDue: (query: LiveQuery) => boolean): void {
  if (document.hidden) return
  for (const query of queries.values()) if (query.live && isDue(query)) void query.load()
}

export function refreshQueries(): void {
  refreshWhere(() => true)
}

listen((event) => {
  if (event.kind === 'changed') refreshQueries()
})
document.addEventListener('visibilitychange', refreshQueries)
setInterval(() => refreshWhere(({ name }) => ticking.includes(name)), tickMs)
