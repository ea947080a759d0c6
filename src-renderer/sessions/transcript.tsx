import { useVirtualizer } from '@tanstack/react-virtual'
import { ArrowDownToLine, ArrowLeft, ArrowUpToLine, ChevronDown, ChevronUp, MessagesSquare } from 'lucide-react'
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
import { Button, Empty, IconButton, Loaded, type Marker, navigate, SearchInput, useQuery } from '../kit/index.ts'
import { TranscriptEntry } from './entry.tsx'
import { markerFor } from './marks.tsx'
import { usePhrase, useSearch } from './phrase.ts'

const pageSize = 100

/** `at` is a ref, `start` or `end`, after `SUBAGENT:` where it lies in a subagent's transcript. */
export function TranscriptView({ session, at = 'end' }: { session: Session; at?: string }): ReactNode {
  const [typed, setTyped] = useState('')
  const [jumps, setJumps] = useState(0)
  const list = useSearch()
  const [phrase, listPhrase] = [usePhrase(typed), usePhrase(list.typed)]
  const mark = useMemo(
    () => (phrase ? markerFor(phrase) : markerFor(listPhrase, list.words)),
    [phrase, listPhrase, list.words],
  )
  const prefix = at.slice(0, at.lastIndexOf(':') + 1)
  const end = useQuery('entries', { session: session.id, at: `${prefix}end`, after: 0 })

  function go(at: string): void {
    navigate({ screen: 'sessions', id: session.id, tab: 'transcript', at }, { replace: true })
    setJumps(jumps + 1)
  }

  return (
    <>
      <div className="transcript-bar inline">
        <Finder session={session.id} typed={typed} phrase={phrase} at={at} onType={setTyped} onGo={go} />
        <span className="grow" />
        {prefix && (
          <Button variant="quiet" icon={ArrowLeft} onClick={() => go('end')}>
            Leave this subagent
          </Button>
        )}
        <IconButton icon={ArrowUpToLine} label="Go to the start" onClick={() => go(`${prefix}start`)} />
        <IconButton icon={ArrowDownToLine} label="Go to the end" onClick={() => go(`${prefix}end`)} />
      </div>
      <Loaded query={end}>
        {({ total }) =>
          total === 0 ? (
            <Empty icon={MessagesSquare} title="Nothing was said yet" />
          ) : (
            <Entries key={`${at} ${jumps}`} {...{ session, prefix, total, mark }} place={at.slice(prefix.length)} />
          )
        }
      </Loaded>
    </>
  )
}

interface FinderProps {
  session: string
  typed: string
  phrase: string
  at: string
  onType(typed: string): void
  onGo(ref: string): void
}

function Finder({ session, typed, phrase, at, onType, onGo }: FinderProps): ReactNode {
  const { data: hits, error } = useQuery('search', phrase ? { phrase, session, limit: 500, exact: true } : null, {
    live: false,
  })
  const index = hits?.findIndex(({ ref }) => ref === at) ?? -1

  function step(by: number): void {
    const hit = hits?.at(index < 0 ? Math.min(by, 0) : (index + by) % hits.length)
    if (hit) onGo(hit.ref)
  }
  // biome-ignore lint/correctness/useExhaustiveDependencies: only new hits move the transcript
  useEffect(() => step(0), [hits])

  return (
    <>
      <SearchInput
        label="Find, also in tool output"
        maxLength={2000}
        value={typed}
        onChange={onType}
        onKeyDown={({ key, shiftKey }) => key === 'Enter' && step(shiftKey ? -1 : 1)}
      />
      <small role="status" className="truncate">
        {error?.message ??
          (hits ? (hits.length === 0 ? 'Not found' : `${index + 1} of ${hits.length}`) : phrase && 'Searching…')}
      </small>
      {hits && hits.length > 1 && (
        <>
          <IconButton icon={ChevronUp} label="Previous match" onClick={() => step(-1)} />
          <IconButton icon={ChevronDown} label="Next match" onClick={() => step(1)} />
        </>
      )}
    </>
  )
}

interface EntriesProps {
  session: Session
  prefix: string
  total: number
  place: string
  mark: Marker
}

function Entries({ session, prefix, total, place, mark }: EntriesProps): ReactNode {
  const scroller = useRef<HTMLElement>(null)
  // Rows find their heights as they load, so the place is held until the person scrolls. The end is followed.
  const held = useRef<string | undefined>(place)
  const indexOf = (place: string): number => (place === 'end' ? total : Math.min(total, Number(place) || 1)) - 1
  const virtualizer = useVirtualizer({
    count: total,
    getScrollElement: () => scroller.current,
    estimateSize: () => 44,
    initialOffset: () => 44 * indexOf(place),
    overscan: 10,
    paddingStart: 12,
    paddingEnd: 24,
  })
  const height = virtualizer.getTotalSize()

  // biome-ignore lint/correctness/useExhaustiveDependencies: it is the height that moves the place
  useEffect(() => {
    const element = scroller.current
    if (!element || !held.current) return
    const start = virtualizer.measurementsCache[indexOf(held.current)]?.start ?? 0
    element.scrollTop = held.current === 'end' ? height : start - element.clientHeight / 4
  }, [height])

  const letGo = (): void => {
    held.current = undefined
  }

  return (
    <section
      ref={scroller}
      className="transcript"
      aria-label="Entries"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the focus
      tabIndex={0}
      onWheel={letGo}
      onPointerDown={letGo}
      onKeyDown={letGo}
      onScroll={({ currentTarget: { scrollTop, clientHeight, scrollHeight } }) => {
        if (!held.current && scrollTop + clientHeight >= scrollHeight - 1) held.current = 'end'
      }}
    >
      <div style={{ height }}>
        {virtualizer.getVirtualItems().map(({ index, start }) => (
          <div
            key={index}
            ref={virtualizer.measureElement}
            data-index={index}
            style={{ transform: `translateY(${start}px)` }}
          >
            <Paged {...{ session, prefix, index, mark }} current={String(index + 1) === place} />
          </div>
        ))}
      </div>
    </section>
  )
}

interface PagedProps extends Pick<EntriesProps, 'session' | 'prefix' | 'mark'> {
  index: number
  current: boolean
}

/** Rows of one page share its query. */
function Paged({ session, prefix, index, ...rest }: PagedProps): ReactNode {
  const at = `${prefix}${index - (index % pageSize) + 1}`
  const page = useQuery('entries', { session: session.id, at, after: pageSize - 1 })
  const entry = page.data?.entries[index % pageSize]
  return entry ? (
    <TranscriptEntry session={session} entry={entry} {...rest} />
  ) : (
    <div className="entry pending">{page.error?.message}</div>
  )
}
