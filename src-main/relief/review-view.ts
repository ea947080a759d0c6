import { agents } from '../agents/index.ts'
import type { Access, LaunchSetting } from '../agents/launch-settings.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Store } from '../store/store.ts'
import { redact } from '../system/secrets/redact.ts'
import { clip } from '../system/text.ts'
import { listSharedLeads } from '../team/members.ts'
import { getMessages } from '../team/messages.ts'
import { getNotes, latestNotes } from '../team/notes.ts'
import type { Moved, Relief, SuccessorChoice } from '../team/relief-types.ts'
import type { Brief } from '../views/brief.ts'
import { latestRequest } from '../views/next-action.ts'
import { cutText } from '../views/packet/compose.ts'
import type { OptionalPart } from '../views/packet/parts.ts'
import { optionalPartIds } from '../views/packet/parts.ts'
import { stopSentence } from '../views/packet/stop.ts'
import { startAndEnd } from '../views/shorten.ts'
import { findProjectAccess } from './chosen-settings.ts'
import { givenPacket } from './packet.ts'
import { buildReview, type Moves, type Review } from './review.ts'
import { buildSummaries, type ReliefSummary } from './review-summary.ts'
import type { Successor } from './successor.ts'
import { settingsText } from './successor-settings.ts'

/** One launch setting of a new successor, for a form. */
export interface SettingField extends Pick<LaunchSetting, 'label' | 'kind' | 'choices'> {
  key: string
  values: string[]
}

/** Where the work stopped, in short. */
export interface Stop {
  sentence: string
  request: string | null
  lastReply: string | null
}

function stopOf(brief: Brief): Stop {
  const request = latestRequest(brief)
  const reply = brief.lastReply && Number(brief.lastReply.ref) > Number(request?.ref ?? 0) ? brief.lastReply.text : null
  return {
    sentence: stopSentence(brief),
    request: request?.kind === 'plan' ? null : request ? clip(request.text, 400) : null,
    lastReply: reply && startAndEnd(reply, 600),
  }
}

function partsIn({ brief, packet: { record, calls } }: Review): OptionalPart[] {
  const said = (kind: string): boolean => record.said.some((one) => one.kind === kind)
  const present: Record<OptionalPart, boolean> = {
    replies: said('reply'),
    summary: said('summary'),
    subagents: said('conclusion'),
    steps: calls.length > 0,
    checks: brief.checks.length > 0,
    state: true,
    unsure: brief.unsure.length > 0,
  }
  return optionalPartIds.filter((part) => present[part])
}

/** One relief in full. */
export interface ReliefView extends ReliefSummary {
  /** The holdings that an approval would move, or did. Null for a request that was closed. */
  moves: Moves | null
  packet: string | null
  /** Only while it is requested. */
  review:
    | (Pick<
        Review,
        'successor' | 'carry' | 'options' | 'working' | 'fenceable' | 'warnings' | 'brief' | 'git' | 'handoff' | 'shown'
      > & {
        settings: SettingField[]
        settingsText: string
        /** The level that the person had Baton remember for this project. */
        projectAccess: Access | null
        stop: Stop /** What did not fit in the packet. */
        cuts: string[]
        /** The parts that it has, or would have, and that may be left out. */
        parts: OptionalPart[]
      })
    | null
}

function movesMade(store: Store, { claims, leads, notes, messages, checkpoints }: Moved, successor: string): Moves {
  return {
    claims: claims.map(({ target }) => target),
    leads: listSharedLeads(store, successor).filter((member) => leads.includes(member)),
    notes: latestNotes(getNotes(store, notes)),
    messages: getMessages(store, messages),
    checkpoints: checkpoints.length,
  }
}

function settingFields({ agent, route, settings }: Successor): SettingField[] {
  const known = route === 'new' ? Object.entries(agents[agent].launchSettings?.settings ?? {}) : []
  return known.map(([key, { label, kind, choices }]) => ({ key, label, kind, choices, values: settings[key] ?? [] }))
}

/** An MCP config or an override may hold a key, and agents may read a review. Only the person's form has it whole. */
function redacted(successor: Successor): Successor {
  const entries = Object.entries(successor.settings).map(([key, values]) => [key, values.map((value) => redact(value))])
  return { ...successor, settings: Object.fromEntries(entries) }
}

export async function buildView(
  baton: Baton,
  relief: Relief,
  choice: SuccessorChoice,
  forPerson = true,
): Promise<ReliefView> {
  if (relief.state !== 'requested') {
    const summary = (await buildSummaries(baton, [relief]))[0] as ReliefSummary
    return {
      ...summary,
      moves: relief.moved && movesMade(baton.store, relief.moved, relief.successor ?? ''),
      packet: relief.packet,
      review: null,
    }
  }
  const review = await buildReview(baton, relief, choice)
  const { successor, options, working, fenceable, warnings, brief, git, handoff, shown, moves } = review
  const packet = givenPacket(baton.machine, review)
  return {
    ...((await buildSummaries(baton, [relief]))[0] as ReliefSummary),
    moves,
    packet: successor.route === 'resume' ? null : packet.text,
    review: {
      successor: redacted(successor),
      settings: settingFields(forPerson ? successor : redacted(successor)),
      settingsText: settingsText(successor),
      projectAccess: findProjectAccess(baton.store, review.instance.project) ?? null,
      carry: review.carry,
      options,
      working,
      fenceable,
      warnings,
      brief,
      git,
      handoff,
      shown,
      stop: stopOf(brief),
      cuts: packet.cuts.map(cutText),
      parts: review.carry === 'packet' ? partsIn(review) : [],
    },
  }
}
