import { History, Laptop, Pin } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import {
  Badge,
  Button,
  Dot,
  Empty,
  formatCount,
  List,
  ListItem,
  Loaded,
  navigate,
  Pane,
  SearchInput,
  useQuery,
  useSelected,
} from '../kit/index.ts'
import { useWaitingCount, WaitingItem, WaitingPane } from '../sync/waiting.tsx'
import { Detail } from './detail.tsx'
import { clockOf, dayHeading, displayTitle, type Listed, reasonLabels } from './words.ts'

/** The list is asked for again at every change, so it grows only when the person wants more. */
const pageSize = 1000

/** The entry above the timeline, for what other devices offer and this machine has not fetched. */
const elsewhere = 'elsewhere'
type Entry = Listed | typeof elsewhere
const idOf = (entry: Entry): string => (entry === elsewhere ? entry : entry.id)

function Item({ checkpoint }: { checkpoint: Listed }): ReactNode {
  const { reason, project, changedFiles, origin, pinned, lostNext } = checkpoint
  const tone = reason === 'killed' ? 'bad' : reason === 'relief' || reason === 'manual' ? 'accent' : 'neutral'
  return (
    <ListItem
      mark={
        pinned ? (
          <Pin role="img" aria-label="Pinned" />
        ) : (
          <Dot tone={tone} hollow={tone === 'neutral'} label={reasonLabels[reason]} />
        )
      }
      title={displayTitle(checkpoint)}
      aside={clockOf(checkpoint)}
      detail={[project, reasonLabels[reason], changedFiles > 0 && formatCount(changedFiles, 'file')]
        .filter(Boolean)
        .join(' · ')}
      badge={origin ? <Badge icon={Laptop}>{origin}</Badge> : lostNext && <Badge tone="warn">Before a loss</Badge>}
    />
  )
}

function matches(checkpoint: Listed, phrase: string): boolean {
  const { id, session, project, origin, reason, pinned } = checkpoint
  const text = [displayTitle(checkpoint), id, session, project, origin, reasonLabels[reason], pinned && 'pinned']
    .filter(Boolean)
    .join(' ')
    .toLowerCase()
  return phrase
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word))
}

export function Timeline(): ReactNode {
  const [limit, setLimit] = useState(pageSize)
  const [phrase, setPhrase] = useState('')
  const query = useQuery('checkpoints', phrase ? {} : { limit })
  const syncs = useQuery('sync status', { poll: false }).data?.target
  const waiting = useWaitingCount()
  const checkpoints = query.data?.filter((checkpoint) => matches(checkpoint, phrase)) ?? []
  const items: Entry[] = syncs && !phrase ? [elsewhere, ...checkpoints] : checkpoints
  const first = waiting > 0 ? items[0] : (checkpoints[0] ?? items[0])
  const id = useSelected('checkpoints', query.data && first && idOf(first))
  const selected = items.find((entry) => idOf(entry) === id) ?? first
  return (
    <>
      <Pane side title="Checkpoints">
        <SearchInput label="Filter checkpoints" value={phrase} onChange={setPhrase} />
        <Loaded query={query}>
          {() => (
            <List
              label="Checkpoints"
              items={items}
              keyOf={idOf}
              selected={selected && idOf(selected)}
              groupOf={(entry) => (entry === elsewhere ? 'Sync' : dayHeading(entry))}
              onSelect={(entry) => navigate({ screen: 'checkpoints', id: idOf(entry) })}
            >
              {(entry) => (entry === elsewhere ? <WaitingItem /> : <Item checkpoint={entry} />)}
            </List>
          )}
        </Loaded>
        {!phrase && query.data?.length === limit && (
          <Button variant="quiet" onClick={() => setLimit(2 * limit)}>
            Show older ones
          </Button>
        )}
      </Pane>
      {selected === elsewhere ? <WaitingPane /> : selected && <Detail key={selected.id} checkpoint={selected} />}
      {!selected && query.data && (
        <Empty icon={History} title={phrase ? 'No checkpoint matches' : 'No checkpoints yet'}>
          {phrase
            ? 'Try a title, a project, a device or “pinned”.'
            : 'Baton takes one whenever a session goes idle, ends or is killed. To take one now, choose Checkpoint on any session.'}
        </Empty>
      )}
    </>
  )
}
