import { Bot, Crown, History, Lock, Mail, StickyNote, User } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Moves } from '../../src-main/relief/review.ts'
import type { ReliefView, Stop } from '../../src-main/relief/review-view.ts'
import { ReviewWork } from '../checkpoints/work.tsx'
import { HandoffOf, HandoffSections } from '../handoff/sections.tsx'
import { baseName, dateTime, formatCount, Markdown, Prose, Row, Rows, Section } from '../kit/index.ts'
import { PacketView } from './packet.tsx'
import { type ChoiceProps, heldText } from './successor.tsx'

function LastExchange({ stop: { request, lastReply, at } }: { stop: Stop }): ReactNode {
  if (!request && !lastReply) return null
  return (
    <Section folded title="Where it stopped" hint={request ? `You: ${request}` : lastReply}>
      <Rows>
        {request && <Row icon={User} title={<Prose>{request}</Prose>} />}
        {lastReply && <Row icon={Bot} title={<Markdown>{lastReply}</Markdown>} />}
      </Rows>
      {at && <small>Last active {dateTime(at)}</small>}
    </Section>
  )
}

function WhatMoves({ title, moves }: { title: string; moves: Moves }): ReactNode {
  const { claims, leads, notes, messages, checkpoints } = moves
  const kept = checkpoints > 0 && formatCount(checkpoints, 'checkpoint')
  const lead = leads.length > 0 && `The lead of ${leads.join(', ')}`
  const hint = claims.join(', ') || heldText(moves) || kept || lead
  if (!hint) return null
  return (
    <Section folded title={title} hint={hint}>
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
        {lead && <Row icon={Crown} title={lead} />}
        {kept && <Row icon={History} title={kept} />}
      </Rows>
    </Section>
  )
}

/** All that a relief carries, a folded line for each part. What is empty is left out. */
export function Details({ view, choosing }: { view: ReliefView; choosing?: ChoiceProps }): ReactNode {
  const { predecessor, session, review, moves, packet } = view
  if (!moves) return null
  return (
    <>
      {review && <LastExchange stop={review.stop} />}
      <WhatMoves title={review ? 'What moves' : 'What moved'} moves={moves} />
      {review && <HandoffSections folded editable handoff={review.handoff} />}
      {!review && session && <HandoffOf folded whose={{ as: predecessor }} />}
      {review && session && <ReviewWork session={session} />}
      {packet && <PacketView view={view} packet={packet} choosing={choosing} />}
    </>
  )
}
