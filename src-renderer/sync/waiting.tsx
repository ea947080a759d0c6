import { Laptop } from 'lucide-react'
import type { ReactNode } from 'react'
import type { InputOf } from '../../src-main/api/operations.ts'
import type { Incoming } from '../../src-main/sync/offers.ts'
import { announce } from '../capsule/import-dialog.tsx'
import {
  agentName,
  Badge,
  Button,
  CallError,
  call,
  count,
  desktop,
  ListItem,
  Menu,
  navigate,
  Page,
  Pane,
  Row,
  Rows,
  Section,
  Time,
  type Tone,
  useQuery,
} from '../kit/index.ts'
import { keepHere } from './sent.tsx'
import { Faults } from './store.tsx'

const othersShown = 50

const useIncoming = (): Incoming[] => useQuery('sync list', { poll: false }).data ?? []

const needsPerson = ({ standing }: Incoming): boolean =>
  standing === 'waiting' || standing === 'work-waiting' || standing === 'double-take'

export const useWaitingCount = (): number => useIncoming().filter(needsPerson).length

async function receive(input: InputOf<'sync receive'>): Promise<void> {
  try {
    announce(await call('sync receive', input))
  } catch (error) {
    if (!(error instanceof CallError) || error.code !== 'no-folder') throw error
    const cwd = await desktop('pickFolder', { title: 'Choose the folder for this session' })
    if (cwd) await receive({ ...input, cwd })
  }
}

function badgeOf({ standing, forUs, teammate, takenBy, handedOver }: Incoming): [Tone, string] | undefined {
  const running: [Tone, string] | undefined = handedOver ? undefined : ['warn', 'May be running']
  const badges: Record<Incoming['standing'], [Tone, string] | undefined> = {
    waiting: forUs ? ['accent', 'For this device'] : teammate ? ['neutral', 'Teammate'] : running,
    'work-waiting': ['good', 'Installed'],
    'double-take': ['warn', 'Taken twice'],
    'for-another': ['neutral', 'For another device'],
    older: ['neutral', 'Older'],
    here: ['neutral', 'Taken here'],
    taken: ['neutral', `Taken by ${takenBy.join(' and ')}`],
  }
  return badges[standing]
}

function OfferRow({ offer, heldHereToo }: { offer: Incoming; heldHereToo?: boolean }): ReactNode {
  const { id, title, from, project, agent, changedFiles, standing, stalled } = offer
  const [tone, label] = badgeOf(offer) ?? []
  const work = changedFiles > 0 && count(changedFiles, 'uncommitted file')
  const facts = [`From ${from}`, project.name, agent && agentName(agent), work].filter(Boolean).join(' · ')
  const preview = { label: 'Preview…', run: () => receive({ id }) }
  return (
    <Row icon={Laptop} title={title ?? 'Untitled'} detail={stalled ? `${facts}. ${stalled}` : facts}>
      {label && <Badge tone={tone}>{label}</Badge>}
      <Time at={offer.takenAt} />
      {standing === 'waiting' || standing === 'work-waiting' ? (
        <>
          <Button onClick={() => receive({ id, yes: true })}>
            {standing === 'waiting' ? 'Install' : 'Apply its work'}
          </Button>
          <Menu label={`More for ${title ?? 'this session'}`} actions={[preview]} />
        </>
      ) : (
        <>
          {heldHereToo && <Button onClick={() => keepHere(offer.session)}>Keep mine</Button>}
          <Button onClick={() => receive({ id, force: true })}>Take…</Button>
        </>
      )}
    </Row>
  )
}

const waitingTitle = 'From your other devices'

/** The entry at the top of the timeline. */
export function WaitingItem(): ReactNode {
  const waiting = useWaitingCount()
  const detail = waiting > 0 ? `${count(waiting, 'session')} waiting` : 'Nothing is waiting'
  return <ListItem mark={<Laptop />} title={waitingTitle} detail={detail} />
}

/** What paired devices offer. One click installs a session that waits. */
export function WaitingPane(): ReactNode {
  const offers = useIncoming()
  const { away = [], faults = [] } = useQuery('sync status', { poll: false }).data ?? {}
  const waiting = offers.filter(needsPerson)
  const others = offers.filter((offer) => !needsPerson(offer))
  const row = (offer: Incoming): ReactNode => (
    <OfferRow
      key={offer.outbox + offer.id}
      offer={offer}
      heldHereToo={away.some(({ session, doubleTake }) => doubleTake && session === offer.nativeId)}
    />
  )
  const settings = <Button onClick={() => navigate({ screen: 'settings', id: 'sync' })}>Devices</Button>
  return (
    <Pane title={waitingTitle} actions={settings}>
      <Page label={waitingTitle}>
        <Faults faults={faults} />
        <Section title="Waiting" hint="Installing one fences its copy on the other device">
          <Rows>
            {waiting.length > 0 ? waiting.map(row) : <Row title={<span className="muted">Nothing is waiting.</span>} />}
          </Rows>
        </Section>
        {others.length > 0 && (
          <Section
            title="Other sessions"
            hint={others.length > othersShown && `The latest ${othersShown} of ${others.length}`}
          >
            <Rows>{others.slice(0, othersShown).map(row)}</Rows>
          </Section>
        )}
      </Page>
    </Pane>
  )
}
