import './team.css'
import { Crown, UserPlus, Users } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
import type { InstanceStatus, Status } from '../../src-main/team/status.ts'
import {
  type Action,
  agentName,
  Badge,
  Button,
  count,
  Dot,
  Empty,
  type Feature,
  List,
  ListItem,
  Loaded,
  navigate,
  openDialog,
  Pane,
  useQuery,
  useSelected,
} from '../kit/index.ts'
import { InstancePane } from './instance.tsx'
import { JoinDialog } from './join.tsx'
import { Overlaps } from './overlaps.tsx'
import { ContextGauge, standingOf } from './standing.tsx'

function TeamScreen(): ReactNode {
  return <Loaded query={useQuery('status', {})}>{(status) => <Team status={status} />}</Loaded>
}

/** By project and member, the lead first. A replaced instance is reached through its chain, unless it left. */
function listed({ projects, instances }: Status): InstanceStatus[] {
  const isGone = ({ state }: InstanceStatus): number => Number(state === 'gone' || state === 'replaced')
  return projects
    .toSorted((a, b) => a.name.localeCompare(b.name))
    .flatMap(({ id }) =>
      instances
        .filter(({ project, successor }) => project === id && !successor)
        .sort((a, b) => isGone(a) - isGone(b) || a.member.localeCompare(b.member) || Number(b.lead) - Number(a.lead)),
    )
}

function Team({ status }: { status: Status }): ReactNode {
  const instances = listed(status)
  const id = useSelected('team', instances[0]?.id)
  const selected = status.instances.find((instance) => instance.id === id)
  if (instances.length === 0) {
    return (
      <Pane title="Team">
        <Empty
          icon={Users}
          title="Nobody has joined yet"
          actions={<Button onClick={() => navigate({ screen: 'sessions' })}>Choose a session to join</Button>}
        >
          A session joins its project's team when it first claims a file, when you hand it over, or when you give it a
          member's name.
        </Empty>
      </Pane>
    )
  }
  return (
    <>
      <Pane side title="Team">
        <List
          label="Instances"
          items={instances}
          keyOf={({ id }) => id}
          groupOf={({ project }) => status.projects.find(({ id }) => id === project)?.name ?? ''}
          selected={id}
          onSelect={({ id }) => navigate({ screen: 'team', id }, { replace: true })}
        >
          {(instance) => <InstanceItem instance={instance} status={status} />}
        </List>
      </Pane>
      {selected && <InstancePane key={selected.id} instance={selected} status={status} />}
    </>
  )
}

function InstanceItem({ instance, status }: { instance: InstanceStatus; status: Status }): ReactNode {
  const { id, agent, lead, relief, context, messages } = instance
  const claims = status.claims.filter(({ holder }) => holder === id).length
  const siblings = status.instances.some(
    (other) =>
      other.id !== id &&
      other.state !== 'replaced' &&
      other.member === instance.member &&
      other.project === instance.project,
  )
  const holds = [agentName(agent), claims > 0 && count(claims, 'claim'), messages > 0 && count(messages, 'message')]
  return (
    <ListItem
      mark={<Dot {...standingOf(instance)} />}
      title={
        <>
          {id} {lead && siblings && <Crown className="lead" role="img" aria-label="Lead" />}
        </>
      }
      aside={<ContextGauge context={context} />}
      detail={holds.filter(Boolean).join(' · ')}
      badge={relief && <Badge tone="accent">Relief</Badge>}
    />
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
  return [show, join].filter((action) => !!action)
}

export const feature: Feature = {
  screen: { id: 'team', title: 'Team', icon: Users, order: 20, Component: TeamScreen },
  Banner: Overlaps,
  useSessionActions,
}
