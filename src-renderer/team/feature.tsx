import './team.css'
import { UserPlus, Users } from 'lucide-react'
import type { ReactNode } from 'react'
import type { BoardRow } from '../../src-main/board/board.ts'
import type { Session } from '../../src-main/catalog/session.ts'
import {
  type Action,
  Button,
  Empty,
  type Feature,
  Loaded,
  navigate,
  openDialog,
  Pane,
  type Query,
  showScreen,
  useQuery,
  useRoute,
} from '../kit/index.ts'
import { Board } from './board.tsx'
import { InstancePane } from './instance.tsx'
import { JoinDialog } from './join.tsx'
import { Overlaps, OverlapsBanner } from './overlaps.tsx'
import { terminalAction } from './terminal.tsx'
import { UnseenPrompts } from './waiting.tsx'

const useBoard = (): Query<{ rows: BoardRow[] }> => useQuery('board', { cached: true })

function TeamScreen(): ReactNode {
  const { id } = useRoute('team')
  return id ? <Selected key={id} id={id} /> : <Team />
}

function Team(): ReactNode {
  return (
    <Pane title="Team">
      <Loaded query={useBoard()}>
        {({ rows }) =>
          rows.length > 0 ? (
            <>
              <UnseenPrompts rows={rows} />
              <Overlaps />
              <Board rows={rows} />
            </>
          ) : (
            <Empty
              icon={Users}
              title="No agent is at work"
              actions={<Button onClick={() => showScreen('sessions')}>Show earlier sessions</Button>}
            >
              Start an agent in any terminal. It appears here, with what it is doing or waiting for.
            </Empty>
          )
        }
      </Loaded>
    </Pane>
  )
}

function Selected({ id }: { id: string }): ReactNode {
  return (
    <Loaded query={useQuery('status', { around: id })}>
      {(status) => {
        const instance = status.instances.find((one) => one.id === id)
        return instance ? <InstancePane instance={instance} status={status} /> : <Team />
      }}
    </Loaded>
  )
}

function useSessionActions(session: Session): Action[] {
  const instance = useQuery('status', { around: session.id }).data?.instances.findLast(
    (instance) => instance.session === session.id,
  )
  const show = instance && {
    label: `Show ${instance.id} in Team`,
    icon: Users,
    run: () => navigate({ screen: 'team', id: instance.id }),
  }
  const free = !session.consulted && (!instance || (instance.state === 'replaced' && !instance.fenced))
  const join = free && {
    label: 'Join as a member…',
    icon: UserPlus,
    run: () => openDialog(() => <JoinDialog session={session} />),
  }
  const terminal = (session.liveness === 'busy' || session.liveness === 'idle') && terminalAction(session.id)
  return [terminal, show, join].filter((action) => !!action)
}

export const feature: Feature = {
  screen: {
    id: 'team',
    title: 'Team',
    icon: Users,
    order: 20,
    Component: TeamScreen,
    useCount: () => useBoard().data?.rows.filter(({ needsPerson }) => needsPerson).length ?? 0,
  },
  Banner: OverlapsBanner,
  useSessionActions,
}
