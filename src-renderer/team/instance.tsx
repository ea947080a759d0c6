import { Crown, Fence, MessagesSquare, Moon, Sun } from 'lucide-react'
import type { ReactNode } from 'react'
import type { HistoryEntry } from '../../src-main/team/history.ts'
import {
  type Action,
  ActionButton,
  agentName,
  Badge,
  Button,
  call,
  Facts,
  formatCount,
  Menu,
  Notice,
  navigate,
  openSession,
  Page,
  Pane,
  Row,
  Rows,
  Section,
  shortPath,
  Time,
  toast,
  tokens,
  useOffer,
  useQuery,
} from '../kit/index.ts'
import { handOver } from '../reliefs/hand-over.ts'
import { Chain } from './chain.tsx'
import { Claims, Messages, Notes } from './holdings.tsx'
import { ContextGauge, type InstanceProps, statusLabel } from './status.tsx'
import { terminalAction } from './terminal.tsx'
import { Waiting } from './waiting.tsx'

function actionsOf({ instance, status }: InstanceProps): Action[] {
  const { id, state, lead, session, member, project } = instance
  const leader = status.instances.find((other) => other.lead && other.member === member && other.project === project)
  const change = (name: 'rest' | 'wake' | 'lead', instance = id): Promise<unknown> => call(name, { instance })
  const open = session &&
    state !== 'starting' && { label: 'Open session', icon: MessagesSquare, run: () => openSession(session) }
  const changes: (Action | false)[] = [
    state === 'resting'
      ? { label: 'Wake', icon: Sun, run: () => change('wake') }
      : {
          label: 'Rest',
          icon: Moon,
          disabled: lead && 'The lead cannot rest.',
          run: () =>
            change('rest').then(() => toast(`${id} rests, and keeps its claims`, { undo: () => change('wake') })),
        },
    !lead && {
      label: `Give it the lead of ${member}`,
      icon: Crown,
      run: () =>
        change('lead').then(() => toast(`${id} holds the lead`, { undo: leader && (() => change('lead', leader.id)) })),
    },
  ]
  const terminal = session && !['killed', 'stopped'].includes(instance.liveness) && terminalAction(session)
  return [open, terminal, ...(state === 'replaced' ? [] : changes)].filter((action) => !!action)
}

export function InstancePane(props: InstanceProps): ReactNode {
  const { id, state, leadsOthers, title, session, agent, cwd, context, compactions, lastSignAt, relief } =
    props.instance
  const { label, tone } = statusLabel(props.instance)
  const working = state !== 'replaced'
  const main = working && handOver(id, relief)
  const others = actionsOf(props)
  useOffer(id, [main, ...others])
  return (
    <Pane
      title={
        <span className="inline">
          <Button variant="link" onClick={() => navigate({ screen: 'team' })}>
            Team
          </Button>
          <span className="muted">/</span>
          <span className="truncate">{id}</span>
          <Badge tone={tone}>{label}</Badge>
          {leadsOthers && <Badge icon={Crown}>Lead</Badge>}
        </span>
      }
      actions={
        <>
          <Menu label="More actions" actions={others} />
          {main && <ActionButton variant="primary" action={main} />}
        </>
      }
    >
      <Page label={id}>
        {working ? <Waiting linked session={session} /> : <Replaced {...props} />}
        <Facts
          facts={{
            Session: session && title && (
              <Button variant="link" onClick={() => openSession(session)}>
                {title}
              </Button>
            ),
            Agent: `${agentName(agent)} in ${shortPath(cwd)}`,
            Context: (
              <span className="inline">
                <ContextGauge context={context} />
                {context?.tokens ? `${tokens(context.tokens)} tokens` : 'Unknown'}
                {compactions > 0 && <Badge tone="warn">{formatCount(compactions, 'compaction')}</Badge>}
              </span>
            ),
            'Last seen': <Time at={lastSignAt} />,
          }}
        />
        <Chain {...props} />
        {working && <Claims {...props} />}
        {working && <Messages {...props} />}
        {working && <Notes {...props} />}
        <History id={id} />
      </Page>
    </Pane>
  )
}

function Replaced({ instance: { id, successor, elsewhere, fenced, hooked } }: InstanceProps): ReactNode {
  return (
    <Notice
      icon={Fence}
      title={successor ? `Replaced by ${successor}` : `Taken by the device “${elsewhere}”`}
      actions={
        <>
          {fenced && <Button onClick={() => call('relief let-go', { id })}>Let go</Button>}
          {successor && <Button onClick={() => navigate({ screen: 'team', id: successor })}>Show successor</Button>}
        </>
      }
    >
      {fenced &&
        (hooked
          ? 'It is fenced: its edits in this worktree are refused.'
          : 'No hook has reported from it, so nothing stops its edits. Close it yourself.')}
    </Notice>
  )
}

function sentenceOf({ event, target, from, instance }: HistoryEntry, viewer: string): string {
  const mine = instance === viewer
  return {
    joined: 'Joined',
    claimed: `Claimed ${target}`,
    released: `Released ${target}`,
    lapsed: `Its claim on ${target} lapsed`,
    broken: `You broke its claim on ${target}`,
    moved: mine ? `Got ${target} from ${from}` : `Gave ${target} to ${instance}`,
    lead: mine ? `Got the lead of ${target} from ${from}` : `Gave the lead of ${target} to ${instance}`,
    rested: 'Went to rest',
    woke: 'Woke',
    replaced: `Was replaced by ${target}`,
  }[event]
}

function History({ id }: { id: string }): ReactNode {
  const entries = useQuery('history', { instance: id }).data ?? []
  return (
    <Section title="History">
      <Rows limit={6}>
        {entries.map((entry, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: history only grows
          <Row key={index} title={<span className="muted">{sentenceOf(entry, id)}</span>}>
            <Time at={entry.at} />
          </Row>
        ))}
      </Rows>
    </Section>
  )
}
