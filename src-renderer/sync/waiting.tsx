import { Laptop } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Incoming } from '../../src-main/sync/tables/offers.ts'
import { InstallDialog } from '../install/dialog.tsx'
import {
  agentName,
  Badge,
  Button,
  formatCount,
  ListItem,
  navigate,
  openDialog,
  Page,
  Pane,
  Row,
  Rows,
  Section,
  Time,
  type Tone,
  useQuery,
} from '../kit/index.ts'
import { takeBack } from './sent.tsx'
import { Faults } from './store.tsx'

const othersShown = 50

const useIncoming = (): Incoming[] => useQuery('sync list', { poll: false }).data ?? []

const needsPerson = ({ standing }: Incoming): boolean =>
  standing === 'waiting' || standing === 'work-waiting' || standing === 'double-take'

export const useWaitingCount = (): number => useIncoming().filter(needsPerson).length

export function openInstall({ id, standing }: Incoming, force = false): void {
  openDialog(() => (
    <InstallDialog
      workIsOptional
      title="Install a session"
      label={standing === 'work-waiting' ? 'Apply' : 'Install'}
      description="Nothing changes until you go ahead."
      name="sync receive"
      input={{ id, force, resume: true }}
    />
  ))
}

export function badgeOf({ standing, forUs, teammate, takenBy, handedOver }: Incoming): [Tone, string] | undefined {
  const running: [Tone, string] | undefined = handedOver ? undefined : ['warn', 'May be running']
  const badges: Record<Incoming['standing'], [Tone, string] | undefined> = {
    waiting: forUs ? ['accent', 'For this device'] : teammate ? ['neutral', 'Teammate'] : running,
    'work-waiting': ['good', 'Installed'],
    'double-take': ['warn', 'Taken twice'],
    older: ['neutral', 'Older'],
    replaced: ['neutral', 'Replaced'],
    here: ['neutral', 'Taken here'],
    taken: ['neutral', `Taken by ${takenBy.join(' and ')}`],
  }
  return badges[standing]
}

function OfferRow({ offer, heldHereToo }: { offer: Incoming; heldHereToo?: boolean }): ReactNode {
  const { title, from, project, agent, changedFiles, standing, stalled } = offer
  const [tone, label] = badgeOf(offer) ?? []
  const work = changedFiles > 0 && formatCount(changedFiles, 'uncommitted file')
  const facts = [`From ${from}`, project.name, agent && agentName(agent), work].filter(Boolean).join(' · ')
  return (
    <Row icon={Laptop} title={title ?? 'Untitled'} detail={stalled ? `${facts}. ${stalled}` : facts}>
      {label && <Badge tone={tone}>{label}</Badge>}
      <Time at={offer.takenAt} />
      {standing === 'waiting' || standing === 'work-waiting' ? (
        <Button onClick={() => openInstall(offer)}>
          {standing === 'waiting' ? 'Continue here…' : 'Apply its work…'}
        </Button>
      ) : (
        <>
          {heldHereToo && <Button onClick={() => takeBack(offer.session, offer.takenBy)}>Keep mine</Button>}
          <Button onClick={() => openInstall(offer, true)}>Take…</Button>
        </>
      )}
    </Row>
  )
}

const waitingTitle = 'From your other devices'

/** The entry at the top of the timeline. */
export function WaitingItem(): ReactNode {
  const waiting = useWaitingCount()
  const detail = waiting > 0 ? `${formatCount(waiting, 'session')} waiting` : 'Nothing is waiting'
  return <ListItem mark={<Laptop />} title={waitingTitle} detail={detail} />
}

/** What paired devices offer. */
export function WaitingPane(): ReactNode {
  const offers = useIncoming()
  const { away = [], faults = [], notSending = [] } = useQuery('sync status', { poll: false }).data ?? {}
  const waiting = offers.filter(needsPerson)
  const others = offers.filter((offer) => !needsPerson(offer))
  const row = (offer: Incoming): ReactNode => (
    <OfferRow
      key={offer.outbox + offer.id}
      offer={offer}
      heldHereToo={away.some(({ session, doubleTake }) => doubleTake && session === offer.nativeId)}
    />
  )
  const idle =
    notSending.length > 0 &&
    `No project is turned on at ${notSending.join(' or ')}, so a session comes only when you send it there.`
  const settings = <Button onClick={() => navigate({ screen: 'settings', id: 'sync' })}>Devices</Button>
  return (
    <Pane title={waitingTitle} actions={settings}>
      <Page label={waitingTitle}>
        <Faults faults={faults} />
        <Section
          title="Waiting"
          hint="Installing one fences its copy on the other device. Without set-up there, nothing stops or tells that agent"
        >
          <Rows>
            {waiting.length > 0 ? (
              waiting.map(row)
            ) : (
              <Row title={<span className="muted">Nothing is waiting.</span>} detail={idle} />
            )}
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
