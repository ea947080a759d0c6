import './reliefs.css'
import { Inbox, Layers, TimerReset } from 'lucide-react'
import { Fragment, type ReactNode, useEffect, useState } from 'react'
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
import { useArrivals } from '../sync/arrivals.tsx'
import { BatchOutcome, batchId, useBatch } from './batch.tsx'
import { causes, groupIdOf, groupOf, inboxOrder, titleOf } from './causes.ts'
import type { InboxEntry } from './entry.ts'
import { GroupReview } from './group.tsx'
import { ReliefOutcome } from './outcome.tsx'
import { HandBackReview, ResetsReview } from './resets.tsx'
import { ReviewScreen } from './review.tsx'

const resetsId = 'resets'
const closedLabels = { rejected: 'Rejected', withdrawn: 'Withdrawn', undone: 'Undone' }
const pageSize = 100
/** How many of the newest reliefs are looked at for a limit that is about to reset. */
const recent = 20

/** A snooze ends and a limit resets without any change that would be reported. */
function useReloadOnTime(reliefs: ReliefSummary[]): void {
  const times = reliefs.flatMap(({ snoozedUntil, resetsAt }) => [snoozedUntil ?? 0, resetsAt ?? 0])
  const next = Math.min(...times.filter((time) => time > Date.now()))
  useEffect(() => {
    // A timer cannot wait for longer than 24 days, and the list is asked again every minute anyway.
    if (next - Date.now() > 24 * 60 * 60_000) return
    const timer = setTimeout(refreshQueries, next - Date.now() + 100)
    return () => clearTimeout(timer)
  }, [next])
}

function badgeOf({ state, reset, refusal, whenIdle, stalled, successorState }: ReliefSummary): InboxEntry['badge'] {
  if (reset) return { label: reset.holder ? 'Moved' : 'Waited', tone: 'accent' }
  if (stalled) return { label: 'Not started', tone: 'warn' }
  if (state === 'approved') return successorState === 'starting' ? { label: 'Starting', tone: 'accent' } : undefined
  if (state !== 'requested') return { label: closedLabels[state], tone: 'neutral' }
  if (refusal) return { label: 'Not approved', tone: 'warn' }
  return whenIdle ? { label: 'When idle', tone: 'accent' } : undefined
}

/** The inbox's rows. Each group of two or more requests stands before its first member. */
function useEntries(reliefs: ReliefSummary[]): InboxEntry[] {
  const { tab } = useRoute('reliefs')
  const waiting = reliefs.filter(({ needsPerson }) => needsPerson)
  const groups = Map.groupBy(reliefs, groupIdOf)
  const resets = reliefs.flatMap(({ reset }) => reset ?? [])

  function contentOf(relief: ReliefSummary): ReactNode {
    const next = (waiting[waiting.indexOf(relief) + 1] ?? waiting.find((other) => other !== relief))?.id
    function moveOn(): boolean {
      if (next) navigate({ screen: 'reliefs', id: next })
      return next !== undefined
    }
    if (relief.state === 'requested') return <ReviewScreen relief={relief} moveOn={moveOn} />
    if (relief.reset && !relief.reset.holder) return <ResetsReview resets={[relief.reset]} />
    if (tab === 'hand-back' && relief.canHandBack) return <HandBackReview relief={relief} />
    return <ReliefOutcome relief={relief} next={next} />
  }

  const entries = reliefs.flatMap((relief): InboxEntry[] => {
    const { id, cause, state, project, profileLabel, successorLabel, decidedAt, requestedAt } = relief
    const heading = groupOf(relief)
    const own = {
      ...{ id, heading, icon: causes[cause].icon, title: titleOf(relief), at: decidedAt ?? requestedAt },
      detail: `${project} · ${state === 'approved' && successorLabel ? `to ${successorLabel}` : profileLabel}`,
      badge: badgeOf(relief),
      quiet: !relief.needsPerson,
      content: contentOf(relief),
    }
    const group = groupIdOf(relief)
    const members = groups.get(group) ?? []
    if (!group || members.length < 2 || members[0] !== relief) return [own]
    const together = {
      ...{ id: group, heading, icon: Layers, title: `All ${members.length} together` },
      detail: 'One review, one approval',
      // Those of a usage limit are nearly always approved together.
      quiet: cause !== 'usage-limit',
      content: <GroupReview reliefs={members} />,
    }
    return [together, own]
  })
  // One that waited has this review as its own.
  if (resets.length > 1 || resets[0]?.holder) {
    entries.unshift({
      ...{ id: resetsId, heading: 'Limit reset', icon: TimerReset, title: 'Continue or hand back' },
      detail: 'The sessions that it had stopped',
      content: <ResetsReview resets={resets} />,
    })
  }
  return entries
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

function ReliefInbox({ reliefs, onEnd }: { reliefs: ReliefSummary[]; onEnd(): void }): ReactNode {
  const entries = [...useArrivals(), ...useEntries(reliefs)]
  const first = entries.find(({ quiet }) => !quiet) ?? entries[0]
  const routed = useSelected('reliefs', first?.id)
  const batch = useBatch()
  const showsBatch = routed === batchId && batch !== null
  // A relief that was just filed is about to be listed. A group goes when its members are decided.
  const isPassing = routed === batchId || routed === resetsId || routed?.includes(':')
  const selected = entries.find(({ id }) => id === routed) ?? (isPassing && !showsBatch ? first : undefined)

  if (entries.length === 0) {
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
          items={entries}
          keyOf={({ id }) => id}
          groupOf={({ heading }) => heading}
          selected={selected?.id}
          onEnd={onEnd}
          onSelect={({ id }) => navigate({ screen: 'reliefs', id }, { replace: true })}
        >
          {({ icon: Icon, quiet, title, at, detail, badge }) => (
            <ListItem
              mark={<Icon className={quiet ? undefined : 'accent'} />}
              title={title}
              aside={at && <Time short at={at} />}
              detail={detail}
              badge={badge && <Badge tone={badge.tone}>{badge.label}</Badge>}
            />
          )}
        </List>
      </Pane>
      {showsBatch && <BatchOutcome {...batch} reliefs={reliefs} />}
      <Fragment key={selected?.id}>{selected?.content}</Fragment>
    </>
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
      const reliefs = useQuery('relief list', { refresh: false, limit: recent }).data ?? []
      useReloadOnTime(reliefs)
      const arrivals = useArrivals().filter(({ quiet }) => !quiet)
      return reliefs.filter(({ needsPerson }) => needsPerson).length + arrivals.length
    },
  },
}
