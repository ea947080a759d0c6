import './reliefs.css'
import { Inbox, Layers, TimerReset } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import type { Reset } from '../../src-main/relief/resets.ts'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import { refreshQueries } from '../core/query.ts'
import {
  Badge,
  Button,
  Empty,
  type Feature,
  List,
  ListItem,
  Loaded,
  navigate,
  Pane,
  showScreen,
  Time,
  useLatest,
  useQuery,
  useRoute,
  useSelected,
} from '../kit/index.ts'
import { BatchOutcome, batchId, useBatch } from './batch.tsx'
import { causes, type Group, groupOf, inboxOrder, withGroups } from './causes.ts'
import { GroupReview } from './group.tsx'
import { outcomeOf, ReliefOutcome } from './outcome.tsx'
import { HandBackReview, ResetsReview, resetsCounts, resetsId } from './resets.tsx'
import { ReviewScreen } from './review.tsx'

const pageSize = 100
/** How many of the newest reliefs are looked at for a limit that is about to reset. */
const recent = 20

/** A snooze ends and a limit resets without any change that would be reported. */
function useReloadOnTime(): void {
  const waiting = useQuery('relief list', { refresh: false, limit: recent }).data ?? []
  const times = waiting.flatMap(({ snoozedUntil, resetsAt }) => [snoozedUntil ?? 0, resetsAt ?? 0])
  const next = Math.min(...times.filter((time) => time > Date.now()))
  const [, rerender] = useState(0)
  useEffect(() => {
    // A timer cannot wait for longer than 24 days, and the list is asked again every minute anyway.
    if (next - Date.now() > 24 * 60 * 60_000) return
    const timer = setTimeout(
      () => {
        refreshQueries()
        rerender(next)
      },
      next - Date.now() + 100,
    )
    return () => clearTimeout(timer)
  }, [next])
}

function ReliefsScreen(): ReactNode {
  const [limit, setLimit] = useState(pageSize)
  const query = useQuery('relief list', { refresh: false, limit, around: useRoute('reliefs').id })
  const data = useLatest(query.data)
  const more = (): void => setLimit((data?.length ?? 0) >= limit ? limit + pageSize : limit)
  return (
    <Loaded query={{ ...query, data }}>
      {(reliefs) => <ReliefInbox reliefs={inboxOrder(reliefs)} onEnd={more} />}
    </Loaded>
  )
}

type Item = ReliefSummary | Group | { id: typeof resetsId; heading: string; resets: Reset[] }

function ReliefInbox({ reliefs, onEnd }: { reliefs: ReliefSummary[]; onEnd(): void }): ReactNode {
  const resets = reliefs.flatMap(({ reset }) => reset ?? [])
  const items: Item[] = [
    // One that waited has this review as its own.
    ...(resets.length > 1 || resets[0]?.holder ? [{ id: resetsId, heading: 'Limit reset', resets } as const] : []),
    ...withGroups(reliefs),
  ]
  // A group is selected first only if it is for a usage limit, since those are nearly always approved together.
  const first = items.find((item) => !('members' in item) || item.members[0]?.cause === 'usage-limit')?.id
  const routed = useSelected('reliefs', first)
  const batch = useBatch()
  const { tab } = useRoute('reliefs')
  const showsBatch = routed === batchId && batch !== null
  // A group goes when its members are decided, and so does the offer after a reset.
  const isPassing = routed === batchId || routed === resetsId || routed?.startsWith('group:')
  const id = isPassing && !showsBatch && !items.some((item) => item.id === routed) ? first : routed
  const selected = items.find((item) => item.id === id)
  const waiting = reliefs.filter(({ needsPerson }) => needsPerson)
  const next = (
    waiting[waiting.findIndex((relief) => relief.id === id) + 1] ?? waiting.find((relief) => relief.id !== id)
  )?.id
  function moveOn(): boolean {
    if (next) navigate({ screen: 'reliefs', id: next })
    return next !== undefined
  }

  function detail(): ReactNode {
    if (showsBatch) return <BatchOutcome batch={batch} reliefs={reliefs} />
    if (!selected) return null
    if ('resets' in selected) return <ResetsReview resets={resets} />
    if ('members' in selected) return <GroupReview key={selected.id} group={selected} />
    if (selected.state === 'requested') return <ReviewScreen key={selected.id} relief={selected} moveOn={moveOn} />
    if (selected.reset && !selected.reset.holder) return <ResetsReview key={selected.id} resets={[selected.reset]} />
    if (tab !== 'hand-back' || !selected.canHandBack)
      return <ReliefOutcome key={selected.id} relief={selected} next={next} />
    return <HandBackReview key={selected.id} id={selected.id} title={selected.title ?? selected.predecessor} />
  }

  if (reliefs.length === 0) {
    return (
      <Pane title="Reliefs">
        <Empty
          icon={Inbox}
          title="No relief waits for you"
          actions={<Button onClick={() => showScreen('sessions')}>Choose a session to hand over</Button>}
        >
          When an agent reaches a usage limit, fills its context or dies, a request appears here for you to approve.
        </Empty>
      </Pane>
    )
  }
  return (
    <>
      <Pane side title="Reliefs">
        <List
          label="Reliefs"
          items={items}
          keyOf={({ id }) => id}
          groupOf={(item) => ('heading' in item ? item.heading : groupOf(item))}
          selected={id}
          onEnd={onEnd}
          onSelect={({ id }) => navigate({ screen: 'reliefs', id }, { replace: true })}
        >
          {(item) => <InboxItem item={item} />}
        </List>
      </Pane>
      {detail()}
    </>
  )
}

function InboxItem({ item }: { item: Item }): ReactNode {
  if ('resets' in item) {
    return (
      <ListItem
        mark={<TimerReset className="accent" />}
        title="Continue or hand back"
        detail={resetsCounts(item.resets)}
      />
    )
  }
  if (!('members' in item)) return <ReliefItem relief={item} />
  return (
    <ListItem
      mark={<Layers className="accent" />}
      title={`All ${item.members.length} together`}
      detail="One review, one approval"
    />
  )
}

function ReliefItem({ relief }: { relief: ReliefSummary }): ReactNode {
  const { title, predecessor, project, cause, state, whenIdle, refusal, decidedAt, requestedAt } = relief
  const Icon = causes[cause].icon
  const { label, tone } = relief.reset
    ? { label: relief.reset.holder ? 'Moved' : 'Waited', tone: 'accent' as const }
    : state !== 'requested'
      ? outcomeOf(relief)
      : refusal
        ? { label: 'Not approved', tone: 'warn' as const }
        : { label: whenIdle && 'When idle', tone: 'accent' as const }
  return (
    <ListItem
      mark={<Icon className={relief.needsPerson ? 'accent' : undefined} />}
      title={title ?? predecessor}
      aside={<Time short at={decidedAt ?? requestedAt} />}
      detail={`${predecessor} · ${project}`}
      badge={label && <Badge tone={tone}>{label}</Badge>}
    />
  )
}

export const feature: Feature = {
  screen: {
    id: 'reliefs',
    title: 'Reliefs',
    icon: Inbox,
    order: 10,
    Component: ReliefsScreen,
    useCount() {
      useReloadOnTime()
      const reliefs = useQuery('relief list', { refresh: false, limit: recent }).data ?? []
      return reliefs.filter(({ needsPerson }) => needsPerson).length
    },
  },
}
