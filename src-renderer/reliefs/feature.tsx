import './reliefs.css'
import { Inbox } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { ReliefSummary } from '../../src-main/relief/summary.ts'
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
  Time,
  useLatest,
  useQuery,
  useRoute,
  useSelected,
} from '../kit/index.ts'
import { causes, groupOf, inboxOrder, waits } from './causes.ts'
import { Outcome, outcomeOf } from './outcome.tsx'
import { Review } from './review.tsx'

const pageSize = 100

function ReliefsScreen(): ReactNode {
  const [limit, setLimit] = useState(pageSize)
  const query = useQuery('relief list', { refresh: false, limit, around: useRoute().id })
  const data = useLatest(query.data)
  const more = (): void => setLimit((data?.length ?? 0) >= limit ? limit + pageSize : limit)
  return (
    <Loaded query={{ ...query, data }}>
      {(reliefs) => <ReliefInbox reliefs={inboxOrder(reliefs)} onEnd={more} />}
    </Loaded>
  )
}

function ReliefInbox({ reliefs, onEnd }: { reliefs: ReliefSummary[]; onEnd(): void }): ReactNode {
  const id = useSelected('reliefs', reliefs[0]?.id)
  const selected = reliefs.find((relief) => relief.id === id)
  if (reliefs.length === 0) {
    return (
      <Pane title="Reliefs">
        <Empty
          icon={Inbox}
          title="No relief waits for you"
          actions={<Button onClick={() => navigate({ screen: 'sessions' })}>Choose a session to hand over</Button>}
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
          items={reliefs}
          keyOf={({ id }) => id}
          groupOf={groupOf}
          selected={id}
          onEnd={onEnd}
          onSelect={({ id }) => navigate({ screen: 'reliefs', id }, { replace: true })}
        >
          {(relief) => <ReliefItem relief={relief} />}
        </List>
      </Pane>
      {selected?.state === 'requested' && <Review key={selected.id} relief={selected} />}
      {selected && selected.state !== 'requested' && <Outcome key={selected.id} relief={selected} />}
    </>
  )
}

function ReliefItem({ relief }: { relief: ReliefSummary }): ReactNode {
  const { title, predecessor, project, cause, state, whenIdle, decidedAt, requestedAt } = relief
  const Icon = causes[cause].icon
  const { label, tone } =
    state === 'requested' ? { label: whenIdle && 'When idle', tone: 'accent' as const } : outcomeOf(relief)
  return (
    <ListItem
      mark={<Icon className={waits(relief) ? 'accent' : undefined} />}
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
    useCount: () => useQuery('relief list', { refresh: false, limit: 0 }).data?.filter(waits).length ?? 0,
  },
}
