import './sessions.css'
import { FlaskConical, MessagesSquare } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
import {
  about,
  Button,
  desktop,
  Empty,
  Failure,
  type Feature,
  Loading,
  Notice,
  navigate,
  Pane,
  useLatest,
  useQuery,
  useSelected,
} from '../kit/index.ts'
import type { FilterChoice } from './filter.tsx'
import { SessionList } from './list.tsx'
import { SessionPane } from './session.tsx'

const firstRows = 200

function SessionsScreen(): ReactNode {
  const [limit, setLimit] = useState(firstRows)
  const [filter, setFilter] = useState<FilterChoice>({})
  const query = useQuery('sessions', { ...filter, limit, cached: true })
  const sessions = useLatest(query.data)
  const id = useSelected('sessions', sessions?.[0]?.id)
  if (query.error) return <Failure error={query.error} retry={query.reload} />
  if (!sessions) return <Loading />
  if (sessions.length === 0 && !Object.values(filter).some(Boolean)) return <NoSessions />
  return (
    <>
      <SessionList
        sessions={sessions}
        selected={id}
        filter={filter}
        onFilter={setFilter}
        onEnd={() => sessions.length === limit && setLimit(limit * 4)}
      />
      {id && <Selected key={id} id={id} listed={sessions.find((session) => session.id === id)} onFilter={setFilter} />}
    </>
  )
}

/** A search or a link may select a session that the list has not loaded. */
function Selected({
  id,
  listed,
  onFilter,
}: {
  id: string
  listed?: Session
  onFilter(filter: FilterChoice): void
}): ReactNode {
  const { data: found, error } = useQuery('listed-session', listed ? null : { session: id })
  const session = useLatest(listed ?? found)
  if (session) return <SessionPane session={session} onFilter={onFilter} />
  if (!error) return <Loading />
  return (
    <Empty icon={MessagesSquare} title="This session is not here">
      {error.code === 'no-session' ? 'Its agent may have deleted it before Baton had a copy.' : error.message}
    </Empty>
  )
}

const startDemo = (): unknown => desktop('startDemo', {})

function NoSessions(): ReactNode {
  // The list is what was read so far, so only an index that has finished can say that there is nothing.
  const index = useQuery('index', {}, { live: false })
  const hidden = useQuery('settings', {}).data?.hiddenFolders
  if (index.error) return <Failure error={index.error} retry={index.reload} />
  if (!index.data || (index.data.sessions > 0 && !hidden?.length)) return <Loading label="Looking for sessions…" />
  const { sessions, unreadable } = index.data
  const settings = <Button onClick={() => navigate({ screen: 'settings', id: 'general' })}>Show hidden folders</Button>
  return (
    <Pane title="Sessions">
      {unreadable[0] && (
        <div className="failure">
          <Notice tone="warn">{unreadable[0].message}</Notice>
        </div>
      )}
      {sessions > 0 ? (
        <Empty icon={MessagesSquare} title="Every session is in a hidden folder" actions={settings} />
      ) : (
        <Empty
          icon={MessagesSquare}
          title="No sessions on this machine yet"
          actions={
            <Button variant="primary" icon={FlaskConical} onClick={startDemo}>
              Try the demo
            </Button>
          }
        >
          Start {new Intl.ListFormat('en', { type: 'disjunction' }).format(about.agents.map(({ name }) => name))} and
          its session appears here. The demo shows a team at work, and touches nothing of yours.
        </Empty>
      )}
    </Pane>
  )
}

export const feature: Feature = {
  screen: { id: 'sessions', title: 'Sessions', icon: MessagesSquare, order: 30, Component: SessionsScreen },
  commands: about.demo ? [] : [{ label: 'Try the demo', icon: FlaskConical, menu: 'Help', run: startDemo }],
}
