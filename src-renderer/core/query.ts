import { hashKey, QueryClient, useQuery as useCachedQuery } from '@tanstack/react-query'
import { useCallback, useRef } from 'react'
import type { InputOf, OperationName, ResultOf } from '../../src-main/api/operations.ts'
import { listen } from './desktop.ts'
import { type CallError, request } from './request.ts'

export interface Query<Data> {
  /** Undefined until the first answer. It keeps its identity while the answer stays the same. */
  data: Data | undefined
  error: CallError | undefined
  reload(): void
}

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

type Answer = Omit<Query<unknown>, 'reload'>
type Key = [kind: 'live' | 'once', name: OperationName, input: object]

// The core is on this machine, so being offline stops nothing.
const client = new QueryClient({ defaultOptions: { queries: { networkMode: 'always', gcTime: 60_000 } } })

let changes = 0
/** Queries that will be asked again after a pause, since something changed while they were being answered. */
const paused = new Set<string>()

async function ask(queryKey: Key): Promise<Answer> {
  const [kind, name, input] = queryKey
  const [changesBefore, asked] = [changes, performance.now()]
  try {
    // A query that reports progress is indexing instead of the watcher, so nothing else tells of what it has read.
    return { data: JSON.parse(await request(name, input, { onProgress: refreshQueries })), error: undefined }
  } catch (error) {
    // An error is an answer too, so that it stays on screen while the query is asked again.
    return { data: client.getQueryData<Answer>(queryKey)?.data, error: error as CallError }
  } finally {
    if (kind === 'live' && changes !== changesBefore) {
      paused.add(hashKey(queryKey))
      // Under a stream of changes, a costly query must leave the core time for the rest.
      setTimeout(
        () => {
          paused.delete(hashKey(queryKey))
          void client.refetchQueries({ queryKey, exact: true, type: 'active' }, { cancelRefetch: false })
        },
        Math.min(longestRestMs, 2 * (performance.now() - asked)),
      )
    }
  }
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
  const enabled = input !== null
  const queryKey: Key = [live ? 'live' : 'once', name, input ?? {}]
  const { data: answer, refetch } = useCachedQuery(
    {
      queryKey: input ? queryKey : ['idle'],
      queryFn: () => ask(queryKey),
      enabled,
      refetchOnMount: (query) => query.getObserversCount() <= 1,
      refetchInterval: live && ticking.includes(name) && tickMs,
    },
    client,
  )
  const reload = useCallback(() => void (enabled && refetch()), [enabled, refetch])
  return { data: answer?.data as ResultOf<Name> | undefined, error: answer?.error, reload }
}

/** The latest value that was not undefined: what to keep on screen while a changed input is answered. */
export function useLatest<Value>(value: Value | undefined): Value | undefined {
  const latest = useRef(value)
  if (value !== undefined) latest.current = value
  return latest.current
}

export function refreshQueries(): void {
  changes++
  if (document.hidden) return
  void client.refetchQueries(
    { queryKey: ['live'], type: 'active', predicate: ({ queryHash }) => !paused.has(queryHash) },
    { cancelRefetch: false },
  )
}

listen((event) => {
  if (event.kind === 'changed') refreshQueries()
})
document.addEventListener('visibilitychange', refreshQueries)
