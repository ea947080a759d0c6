import { hashKey, QueryClient, useQuery as useCachedQuery } from '@tanstack/react-query'
import { useCallback, useRef } from 'react'
import { create } from 'zustand'
import type { Progress } from '../../src-main/api/define-operation.ts'
import type { InputOf, OperationName, ResultOf } from '../../src-main/api/operations.ts'
import { listen } from './desktop.ts'
import { type CallError, request } from './request.ts'

export interface Query<Data> {
  /** Undefined until the first answer. It keeps its identity while the answer stays the same. */
  data: Data | undefined
  error: CallError | undefined
  /** A query that is not live is being asked, for the first time or again. */
  asking?: boolean
  progress?: Progress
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

type Answer = Pick<Query<unknown>, 'data' | 'error'>
type Key = [kind: 'live' | 'once', name: OperationName, input: object]

// The core is on this machine, so being offline stops nothing.
const client = new QueryClient({ defaultOptions: { queries: { networkMode: 'always' } } })

let changes = 0
/** Queries that will be asked again after a pause, since something changed while they were being answered. */
const paused = new Set<string>()

const useProgress = create<Record<string, Progress | undefined>>(() => ({}))

async function ask(queryKey: Key, signal?: AbortSignal): Promise<Answer> {
  const [kind, name, input] = queryKey
  const [changesBefore, asked] = [changes, performance.now()]
  function onProgress(progress: Progress): void {
    useProgress.setState({ [hashKey(queryKey)]: progress })
    // A query that reports progress may be indexing instead of the watcher, so nothing else tells of what it has read.
    refreshQueries()
  }
  try {
    return { data: JSON.parse(await request(name, input, { signal, onProgress })), error: undefined }
  } catch (error) {
    // An error is an answer too, so that it stays on screen while the query is asked again.
    return { data: client.getQueryData<Answer>(queryKey)?.data, error: error as CallError }
  } finally {
    useProgress.setState(({ [hashKey(queryKey)]: _, ...others }) => others, true)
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
 * With `keep: false` too, it is cancelled and forgotten once nothing shows it: for a preview, or what is being typed.
 */
export function useQuery<Name extends OperationName>(
  name: Name,
  input: InputOf<Name> | null,
  { live = true, keep = true } = {},
): Query<ResultOf<Name>> {
  const enabled = input !== null
  const queryKey: Key = [live ? 'live' : 'once', name, input ?? {}]
  const result = useCachedQuery(
    {
      queryKey: input ? queryKey : ['idle'],
      queryFn: (context) => ask(queryKey, keep ? undefined : context.signal),
      gcTime: keep ? 60_000 : 0,
      enabled,
      refetchOnMount: (query) => query.getObserversCount() <= 1,
      refetchInterval: live && ticking.includes(name) && tickMs,
    },
    client,
  )
  const { data: answer, refetch } = result
  const reload = useCallback(() => void (enabled && refetch()), [enabled, refetch])
  const progress = useProgress((all) => all[hashKey(queryKey)])
  return {
    data: answer?.data as ResultOf<Name> | undefined,
    error: answer?.error,
    asking: !live && result.isFetching,
    progress,
    reload,
  }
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
