import { Laptop, Play } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Incoming } from '../../src-main/sync/tables/offers.ts'
import { useInstallPlan } from '../install/plan.tsx'
import {
  type Action,
  ActionButton,
  agentName,
  bytes,
  call,
  Facts,
  Failure,
  formatCount,
  Loading,
  Notice,
  Time,
  toast,
  useOffer,
  useQuery,
} from '../kit/index.ts'
import type { InboxEntry } from '../reliefs/entry.ts'
import { Decide, Sheet } from '../reliefs/sheet.tsx'
import { badgeOf, openInstall } from './waiting.tsx'

const wasSent = ({ pushedAt, forUs }: Incoming): boolean => Boolean(pushedAt) || forUs

async function dismiss({ id }: Incoming): Promise<void> {
  await call('sync dismiss', { id })
  toast('Dismissed. It is still under Checkpoints.', { undo: () => call('sync dismiss', { id, dismissed: false }) })
}

interface ArrivalProps {
  offer: Incoming
  go: Action | undefined
  says: string
  warning?: ReactNode
  children?: ReactNode
}

function Arrival({ offer, go, says, warning, children }: ArrivalProps): ReactNode {
  const { from, agent, project, handedOver, stalled } = offer
  const title = offer.title ?? 'Untitled'
  const leave: Action = { label: 'Dismiss', run: () => dismiss(offer) }
  useOffer(title, [go, leave])
  return (
    <Sheet
      place={[project.name, agent && agentName(agent)].filter(Boolean).join(' · ')}
      actions={<ActionButton action={leave} />}
      title={title}
      icon={Laptop}
      label="Arrival"
      why={
        wasSent(offer) || offer.container
          ? `It was sent from ${from}.`
          : `It is the last session of ${project.name} on ${from}.`
      }
      decision={
        go && (
          <>
            {warning}
            {!handedOver && (
              <Notice tone="warn">{`It may still be running on ${from}. What it does next stays there.`}</Notice>
            )}
            <Decide says={says} action={{ icon: Play, ...go }} />
          </>
        )
      }
    >
      {stalled && <Notice>{`It was not installed automatically. ${stalled}`}</Notice>}
      {children}
    </Sheet>
  )
}

/** A session that a person sent is previewed at once, so that one button does the rest. */
function SentArrival({ offer }: { offer: Incoming }): ReactNode {
  const input = { id: offer.id, resume: true }
  const { error, bar, plan } = useInstallPlan({ name: 'sync receive', input, label: 'Install', workIsOptional: true })
  const { submit, preview, warning, view } = plan ?? {}
  // The row leaves the inbox as soon as the session is taken, so the call must not depend on this page.
  const go = submit && { ...submit, shortcut: 'Mod+Enter', run: () => submit.run() }
  const fence = preview?.fences ? `, and its copy on ${preview.fences} is fenced` : ''
  const says = `It is installed${preview?.resumes ? ' and resumed here' : ''}${fence}.`
  return (
    <Arrival {...{ offer, go, says, warning }}>
      <div className="stack">
        {error ? <Failure error={error} /> : (view ?? (bar || <Loading label="Working out what would change…" />))}
      </div>
    </Arrival>
  )
}

/** One that came by itself is downloaded only on request, since each turn at the other device replaces it. */
function LastArrival({ offer }: { offer: Incoming }): ReactNode {
  const { takenAt, changedFiles, bytes: size } = offer
  const go = { label: 'Continue here…', shortcut: 'Mod+Enter', run: () => openInstall(offer) }
  return (
    <Arrival offer={offer} go={go} says="You see what would change first.">
      <Facts
        facts={{
          'As of': <Time at={takenAt} />,
          Work: formatCount(changedFiles, 'uncommitted file'),
          Size: bytes(size),
        }}
      />
    </Arrival>
  )
}

/** The inbox's rows for sessions that wait on other devices. Only one that a person sent calls for attention. */
export function useArrivals(): InboxEntry[] {
  return (useQuery('sync arrivals', {}).data ?? []).map((offer) => {
    const [tone, label] = badgeOf(offer) ?? []
    return {
      id: `arrival:${offer.outbox}/${offer.session}`,
      heading: 'From other devices',
      icon: Laptop,
      title: offer.title ?? 'Untitled',
      detail: `${offer.project.name} · from ${offer.from}`,
      at: offer.takenAt,
      badge: tone && label ? { tone, label } : undefined,
      quiet: !wasSent(offer),
      content: wasSent(offer) ? <SentArrival key={offer.id} offer={offer} /> : <LastArrival offer={offer} />,
    }
  })
}
