import { ListFilter } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
import type { ListedSession } from '../../src-main/team/titles.ts'
import {
  Badge,
  Button,
  baseName,
  Dot,
  Empty,
  formatCount,
  List,
  ListItem,
  navigate,
  Pane,
  SearchInput,
  Time,
  useAgentLabel,
  useQuery,
  useRoute,
} from '../kit/index.ts'
import { type FilterChoice, FilterMenu } from './filter.tsx'
import { KeepOffer } from './keeping.tsx'
import { statuses } from './marks.tsx'
import { usePhrase, useSearch } from './phrase.ts'
import { Results } from './results.tsx'
import { isAtWork, markOf } from './running.ts'

interface Props {
  sessions: ListedSession[]
  selected: string | undefined
  filter: FilterChoice
  onFilter(filter: FilterChoice): void
  onEnd(): void
}

const day = 86_400_000

function dayOf({ updatedAt }: Session): string {
  const days = (new Date().setHours(24, 0, 0, 0) - Date.parse(updatedAt)) / day
  return days <= 1 ? 'Today' : days <= 2 ? 'Yesterday' : days <= 7 ? 'This week' : 'Earlier'
}

export function SessionList({ sessions, selected, filter, onFilter, onEnd }: Props): ReactNode {
  const { typed } = useSearch()
  const phrase = usePhrase(typed)
  const route = useRoute('sessions')
  return (
    <Pane side title="Sessions" actions={<FilterMenu {...{ sessions, filter, onFilter }} />}>
      <SearchInput
        label="Search all sessions"
        maxLength={2000}
        value={typed}
        onChange={(typed) => useSearch.setState({ typed, words: [] })}
      />
      {phrase && <Results phrase={phrase} filter={filter} />}
      {!phrase && sessions.length === 0 && <Empty icon={ListFilter} title="No session fits the filter" />}
      {!phrase && sessions.length > 0 && (
        <List
          label="Sessions"
          items={[...sessions.filter(isAtWork), ...sessions.filter((session) => !isAtWork(session))]}
          keyOf={({ id }) => id}
          groupOf={(session) => (isAtWork(session) ? 'Running' : dayOf(session))}
          selected={selected}
          onSelect={({ id }) => navigate({ screen: 'sessions', id, tab: route.tab }, { replace: true })}
          onEnd={onEnd}
        >
          {(session) => <SessionItem session={session} />}
        </List>
      )}
      <KeepOffer />
      <IndexStatus />
    </Pane>
  )
}

function SessionItem({ session }: { session: Session }): ReactNode {
  const { title, status, updatedAt, cwd, consulted, kept } = session
  const agent = useAgentLabel(session)
  const mark = markOf(session) ?? statuses[status]
  const trouble = markOf(session) || status === 'rate-limited' || status === 'killed'
  return (
    <ListItem
      mark={<Dot {...mark} />}
      title={title ?? 'Untitled'}
      aside={<Time short at={updatedAt} />}
      detail={[baseName(cwd), agent].filter(Boolean).join(' · ')}
      badge={
        trouble ? (
          <Badge tone={mark.tone}>{mark.label}</Badge>
        ) : (
          consulted && <Badge>{kept ? 'Kept by Baton' : 'Consulted'}</Badge>
        )
      }
    />
  )
}

function IndexStatus(): ReactNode {
  const { indexing, unreadable = [] } = useQuery('index status', {}).data ?? {}
  if (indexing) {
    return (
      <small className="index-status">
        {indexing.label}
        <progress aria-label={indexing.label} value={indexing.done} max={indexing.total} />
      </small>
    )
  }
  return (
    unreadable.length > 0 && (
      <small className="index-status">
        <Button variant="link" onClick={() => navigate({ screen: 'settings', id: 'health' })}>
          {formatCount(unreadable.length, 'file')} could not be read
        </Button>
      </small>
    )
  )
}
