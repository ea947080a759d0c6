import { hashKey, QueryClient, useQuery as useCachedQuery } from '@tanstack/react-query'
import { useCallback, useLayoutEffect, useRef } from 'react'
import { create } from 'zustand'
import type { Progress } from '../../src-main/api/define-operation.ts'
import type { InputOf, OperationName, ResultOf } from '../../src-main/api/operations.ts'
import { listen } from './desktop.ts'
import { followsClock, outdates } from './follows.ts'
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
const tickMs = 60_000

type Answer = Pick<Query<unknown>, 'data' | 'error'>
type Key = [kind: 'live' | 'once', name: OperationName, input: object]

// The core is on this machine, so being offline stops nothing.
const client = new QueryClient({ defaultOptions: { queries: { networkMode: 'always' } } })

const useProgress = create<Record<string, Progress | undefined>>(() => ({}))

/** Queries that a change outdated while they were being answered. Each is asked once more, after a rest. */
const outdated = new Set<string>()

async function ask(queryKey: Key, signal?: AbortSignal): Promise<Answer> {
  const [, name, input] = queryKey
  const [hash, asked] = [hashKey(queryKey), performance.now()]
  const onProgress = (progress: Progress): void => useProgress.setState({ [hash]: progress })
  try {
    return { data: JSON.parse(await request('query', name, input, { signal, onProgress })), error: undefined }
  } catch (error) {
    // An error is an answer too, so that it stays on screen while the query is asked again.
    return { data: client.getQueryData<Answer>(queryKey)?.data, error: error as CallError }
  } finally {
    useProgress.setState(({ [hash]: _, ...others }) => others, true)
    if (outdated.has(hash)) {
      // Under a stream of changes, a costly query must leave the core time for the rest.
      setTimeout(
        () => {
          outdated.delete(hash)
          askAgain((key) => hashKey(key) === hash)
        },
        Math.min(longestRestMs, 2 * (performance.now() - asked)),
      )
    }
  }
}

/** Asks these of the live queries on screen again. A hidden window catches up when it shows. */
function askAgain(isOutdated: (key: Key, answer: Answer | undefined) => unknown): void {
  if (document.hidden) return
  for (const query of client.getQueryCache().findAll({ queryKey: ['live'], type: 'active' })) {
    const { queryKey, queryHash, state } = query
    if (outdated.has(queryHash) || !isOutdated(queryKey as Key, state.data as Answer | undefined)) continue
    if (state.fetchStatus === 'fetching') outdated.add(queryHash)
    else void client.refetchQueries({ queryKey, exact: true })
  }
}

/**
 * The result of an operation that only reads, asked again whenever a change outdates it. A null input asks nothing.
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
      refetchInterval: live && followsClock(name) && tickMs,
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
  useLayoutEffect(() => {
    if (value !== undefined) latest.current = value
  })
  return value === undefined ? latest.current : value
}

export const refreshQueries = (): void => askAgain(() => true)

listen((event) => {
  if (event.kind === 'changed')
    askAgain(([, name, input], answer) => answer?.error || outdates(event.change, name, input))
})
document.addEventListener('visibilitychange', refreshQueries)
