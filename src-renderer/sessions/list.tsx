import { Check, ListFilter, SearchX, X } from 'lucide-react'
import type { ReactNode } from 'react'
import type { AgentId } from '../../src-main/agents/agent.ts'
import type { Hit, Session } from '../../src-main/catalog/session.ts'
import type { ListedSession } from '../../src-main/team/titles.ts'
import {
  about,
  agentName,
  Badge,
  Button,
  baseName,
  count,
  Dot,
  Empty,
  Failure,
  IconButton,
  List,
  ListItem,
  Loading,
  Menu,
  navigate,
  Pane,
  SearchInput,
  Time,
  useAgentLabel,
  useLatest,
  useQuery,
  useRoute,
} from '../kit/index.ts'
import { highlighted, statuses } from './marks.tsx'
import { usePhrase, useSearch } from './phrase.ts'
import { isAtWork, markOf } from './running.ts'

export interface Filter {
  agent?: AgentId
  folder?: string
}

interface Props {
  sessions: ListedSession[]
  selected: string | undefined
  filter: Filter
  onFilter(filter: Filter): void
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
  const route = useRoute()
  const filtered = [filter.agent && agentName(filter.agent), filter.folder && baseName(filter.folder)].filter(Boolean)
  const agents = about.agents.map(({ id, name }) => ({
    label: `Only ${name}`,
    icon: filter.agent === id ? Check : ListFilter,
    run: () => onFilter({ ...filter, agent: filter.agent === id ? undefined : id }),
  }))
  return (
    <Pane
      side
      title="Sessions"
      actions={
        !phrase && (
          <>
            {filtered.length > 0 && (
              <Button icon={X} title="Show all sessions" onClick={() => onFilter({})}>
                <span className="truncate filter">{filtered.join(', ')}</span>
              </Button>
            )}
            <Menu label="Filter" actions={agents}>
              <IconButton icon={ListFilter} label="Filter" />
            </Menu>
          </>
        )
      }
    >
      <SearchInput
        label="Search all sessions"
        maxLength={2000}
        value={typed}
        onChange={(typed) => useSearch.setState({ typed })}
      />
      {phrase && <Results phrase={phrase} sessions={sessions} />}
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
      <IndexStatus />
    </Pane>
  )
}

function SessionItem({ session, phrase = '' }: { session: Session; phrase?: string }): ReactNode {
  const { title, status, updatedAt, cwd, consulted } = session
  const agent = useAgentLabel(session)
  const mark = markOf(session) ?? statuses[status]
  const trouble = markOf(session) || status === 'rate-limited' || status === 'killed'
  return (
    <ListItem
      mark={<Dot {...mark} />}
      title={highlighted(title ?? 'Untitled', phrase)}
      aside={<Time short at={updatedAt} />}
      detail={`${baseName(cwd)} · ${agent}`}
      badge={trouble ? <Badge tone={mark.tone}>{mark.label}</Badge> : consulted && <Badge>Consulted</Badge>}
    />
  )
}

const mostHits = 200
const charactersBefore = 16

/** The row is narrow, so the excerpt starts just before the phrase. */
function fromPhrase(excerpt: string, phrase: string): string {
  const start = excerpt.toLowerCase().indexOf(phrase.toLowerCase()) - charactersBefore
  return start > 0
    ? `…${excerpt
        .slice(start)
        .replace(/^\S{1,12} /, '')
        .toWellFormed()}`
    : excerpt
}

function Results({ phrase, sessions }: { phrase: string; sessions: Session[] }): ReactNode {
  const route = useRoute()
  const query = useQuery('search', { phrase, limit: mostHits, cached: true })
  const hits = useLatest(query.data)
  if (query.error) return <Failure error={query.error} retry={query.reload} />
  if (!hits) return <Loading />
  const titled = sessions.filter(({ title }) => title?.toLowerCase().includes(phrase.toLowerCase())).slice(0, 8)
  const found: (Session | Hit)[] = [...titled, ...hits]
  const placeOf = (item: Session | Hit): { id: string; tab?: string; at?: string } =>
    'ref' in item ? { id: item.session, tab: 'transcript', at: item.ref } : { id: item.id }
  const keyOf = ({ id, at }: { id?: string; at?: string }): string => `${id} ${at}`
  const matches = hits.length < mostHits ? count(hits.length, 'match', 'matches') : `First ${mostHits} matches`
  if (found.length === 0) {
    return (
      <Empty icon={SearchX} title="Nobody said that">
        To find tool input and output too, open a session and search its transcript.
      </Empty>
    )
  }
  return (
    <List
      label="Search results"
      items={found}
      keyOf={(item) => keyOf(placeOf(item))}
      groupOf={(item) => ('ref' in item ? matches : 'Titles')}
      selected={keyOf(route)}
      onSelect={(item) => navigate({ screen: 'sessions', ...placeOf(item) }, { replace: true })}
    >
      {(item) =>
        'ref' in item ? (
          <ListItem
            title={item.title ?? 'Untitled'}
            aside={baseName(item.cwd)}
            detail={highlighted(fromPhrase(item.excerpt, phrase), phrase)}
          />
        ) : (
          <SessionItem session={item} phrase={phrase} />
        )
      }
    </List>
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
          {count(unreadable.length, 'file')} could not be read
        </Button>
      </small>
    )
  )
}
