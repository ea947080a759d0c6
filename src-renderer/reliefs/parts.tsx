import { ArrowRight, Crown, History, Lock, Mail, StickyNote } from 'lucide-react'
import { type ReactNode, useEffect } from 'react'
import type { Moves } from '../../src-main/relief/review.ts'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import type { ReliefView } from '../../src-main/relief/review-view.ts'
import type { Warning } from '../../src-main/relief/warning.ts'
import { byOrder, features } from '../core/feature.ts'
import {
  Boundary,
  Button,
  baseName,
  formatCount,
  formatCounts,
  Notice,
  navigate,
  openSession,
  Prose,
  Row,
  Rows,
  Section,
  Time,
} from '../kit/index.ts'
import { causeSentence, causes } from './causes.ts'
import { PacketView } from './packet.tsx'

export function SetUpButton({ label = 'Set up', variant }: { label?: string; variant?: 'link' }): ReactNode {
  return (
    <Button variant={variant} onClick={() => navigate({ screen: 'settings', id: 'agents' })}>
      {label}
    </Button>
  )
}

/** These warnings only report what Baton did about a difference. They need no decision. */
const isRemark = ({ code }: Warning): boolean => code === 'settings-nearest' || code === 'keypress'

export function Warnings({ review: { warnings } }: { review: NonNullable<ReliefView['review']> }): ReactNode {
  return warnings.map((warning) => (
    <Notice
      key={warning.message}
      tone={isRemark(warning) ? 'neutral' : 'warn'}
      actions={['unfenced', 'unreachable'].includes(warning.code) && <SetUpButton />}
    >
      {warning.message}
    </Notice>
  ))
}

/** A review takes the focus when it opens, unless the person is moving through the list. */
export function useFocusOnOpen(): void {
  useEffect(() => {
    if (!document.activeElement?.closest('.list, [role=dialog]'))
      document.querySelector<HTMLElement>('.pane:not(.side) .page')?.focus({ preventScroll: true, focusVisible: false })
  }, [])
}

interface PassProps {
  relief: ReliefSummary
  successor: { id: string; detail: string } | undefined
}

/** Who hands over to whom, and why. */
export function Pass({ relief, successor }: PassProps): ReactNode {
  const { predecessor, profileLabel, project, session, cause, requestedAt } = relief
  return (
    <Rows>
      <div className="pass">
        <div>
          <button type="button" onClick={() => navigate({ screen: 'team', id: predecessor })}>
            {predecessor}
          </button>
          <small>
            {profileLabel} · {project}
          </small>
        </div>
        {successor && <ArrowRight aria-label="to" role="img" />}
        {successor && (
          <div>
            <strong>{successor.id}</strong>
            <small>{successor.detail}</small>
          </div>
        )}
      </div>
      <Row icon={causes[cause].icon} title={causeSentence(relief)}>
        <Time at={requestedAt} />
        {session && (
          <Button variant="link" onClick={() => openSession(session)}>
            Open session
          </Button>
        )}
      </Row>
    </Rows>
  )
}

function WhatMoves({ title, moves }: { title: string; moves: Moves }): ReactNode {
  const { claims, leads, notes, messages, checkpoints } = moves
  const totals = formatCounts({ claim: claims.length, note: notes.length, message: messages.length })
  return (
    <Section title={title} hint={totals}>
      <Rows limit={12}>
        {claims.map((target) => (
          <Row key={target} icon={Lock} title={<code>{target}</code>}>
            Claim
          </Row>
        ))}
        {notes.map(({ id, text, file }) => (
          <Row key={id} icon={StickyNote} title={<Prose>{text}</Prose>}>
            {file ? baseName(file) : 'Note'}
          </Row>
        ))}
        {messages.map(({ id, text, from }) => (
          <Row key={id} icon={Mail} title={<Prose>{text}</Prose>}>
            From {from === 'person' ? 'you' : from}
          </Row>
        ))}
        {leads.length > 0 && <Row icon={Crown} title={`The lead of ${leads.join(', ')}`} />}
        {checkpoints > 0 && <Row icon={History} title={formatCount(checkpoints, 'checkpoint')} />}
        {claims.length + notes.length + messages.length + leads.length + checkpoints === 0 && (
          <Row title={<span className="muted">It holds nothing.</span>} />
        )}
      </Rows>
    </Section>
  )
}

/** What moves, what the other features show, and the packet. */
export function ReviewSections({ view }: { view: ReliefView }): ReactNode {
  const { id, predecessor, session, state, moves, packet } = view
  const open = state === 'requested'
  const sections = byOrder(features.flatMap((feature) => feature.reviewSections ?? []))
  return (
    <>
      {moves && <WhatMoves title={open ? 'What moves' : 'What moved'} moves={moves} />}
      {session &&
        sections.map(({ order, Component }) => (
          <Boundary key={order}>
            <Component relief={id} instance={predecessor} session={session} open={open} />
          </Boundary>
        ))}
      {packet && <PacketView view={view} packet={packet} />}
    </>
  )
}
