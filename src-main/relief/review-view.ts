import { agents } from '../agents/index.ts'
import type { Access, LaunchSetting } from '../agents/launch-settings.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Store } from '../store/store.ts'
import { redact } from '../system/secrets/redact.ts'
import { clip, count, oneLine } from '../system/text.ts'
import { listSharedLeads } from '../team/members.ts'
import { getMessages } from '../team/messages.ts'
import { getNotes, latestNotes } from '../team/notes.ts'
import type { Moved, Relief, SuccessorChoice } from '../team/relief-types.ts'
import type { Brief } from '../views/brief.ts'
import { isAnswered, isFinished, latestRequest } from '../views/next-action.ts'
import { type Cut, cutText } from '../views/packet/compose.ts'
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
import { type Warning, withoutId } from './warning.ts'

/** One launch setting of a new successor, for a form. */
export interface SettingField extends Pick<LaunchSetting, 'label' | 'kind' | 'choices'> {
  key: string
  values: string[]
}

/** Where the work stopped, in short. */
export interface Stop {
  sentence: string
  /** The same for the person, without its time. */
  plain: string
  at: number | null
  request: string | null
  lastReply: string | null
}

function plainStop(brief: Brief): string {
  const { ending, instructions, lastReply, subagentsRunning } = brief
  if (!lastReply && instructions.length === 0) return 'Nothing is on record.'
  if (!isAnswered(brief)) {
    const error = ending.kind === 'error' && ending.message ? ` The error: ${clip(oneLine(ending.message), 200)}` : ''
    return `${ending.kind === 'interrupted' ? 'You interrupted it before it' : 'It has not'} finished your latest request.${error}`
  }
  if (subagentsRunning > 0) return `It has replied, and waits for ${count(subagentsRunning, 'subagent')}.`
  if (!isFinished(brief)) return 'It named a next step, and has not taken it.'
  return instructions.at(-1)?.unseen ? 'It has not seen what you typed last.' : 'It has answered you.'
}

function stopOf(brief: Brief): Stop {
  const request = latestRequest(brief)
  const reply = brief.lastReply && Number(brief.lastReply.ref) > Number(request?.ref ?? 0) ? brief.lastReply.text : null
  return {
    sentence: stopSentence(brief),
    plain: plainStop(brief),
    at: brief.lastActiveAt,
    request: request?.kind === 'plan' ? null : request ? clip(request.text, 400) : null,
    lastReply: reply && startAndEnd(reply, 600),
  }
}

function conversationOf({ successor, carry, packet: { leftOut, isHandBack } }: Review, cuts: Cut[]): string {
  if (successor.route === 'resume') return 'its whole conversation'
  if (carry === 'whole') return 'a copy of the whole session'
  const cut = cuts.filter(({ what }) => what === 'instruction' || what === 'reply').map(cutText)
  const since = isHandBack ? ' since it left' : ''
  const less = cut.length > 0 ? ` (${cut.join('; ')})` : ''
  if (leftOut.includes('replies')) return `your words${since} but none of the agent's replies${less}`
  return less ? `the conversation${since}${less}` : `all that you and the agent said${since}`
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

/** What a person decides on. */
export interface ReviewView
  extends Pick<
    Review,
    'successor' | 'carry' | 'options' | 'working' | 'fenceable' | 'brief' | 'git' | 'handoff' | 'shown'
  > {
  warnings: (Warning & { plain: string })[]
  /** Whether the session arrived whole, and so can go on itself. */
  resumable: boolean
  isHandBack: boolean
  /** How much of the conversation moves, in words that follow "with". */
  conversation: string
  /** What a new successor may do unasked, where its settings say. */
  access: Access | null
  /** The level that the person had Baton remember for this project. */
  projectAccess: Access | null
  settings: SettingField[]
  settingsText: string
  stop: Stop
  /** What did not fit in the packet. */
  cuts: string[]
  /** The parts that it has, or would have, and that may be left out. */
  parts: OptionalPart[]
}

/** One relief in full. */
export interface ReliefView extends ReliefSummary {
  /** The holdings that an approval would move, or did. Null for a request that was closed. */
  moves: Moves | null
  packet: string | null
  /** Only while it is requested. */
  review: ReviewView | null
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

/** Any agent may read a review, so it shows no more of a note or a message than the packet does. */
function asInPacket({ notes, messages, ...moves }: Moves): Moves {
  const shown = <Item extends { text: string }>(item: Item): Item => ({ ...item, text: redact(item.text) })
  return { ...moves, notes: notes.map(shown), messages: messages.map(shown) }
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
      moves: relief.moved && asInPacket(movesMade(baton.store, relief.moved, relief.successor ?? '')),
      packet: relief.packet,
      review: null,
    }
  }
  const review = await buildReview(baton, relief, choice)
  const { successor, options, working, fenceable, warnings, brief, git, handoff, shown, moves } = review
  const packet = givenPacket(baton.machine, review)
  return {
    ...((await buildSummaries(baton, [relief]))[0] as ReliefSummary),
    moves: asInPacket(moves),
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
      warnings: warnings.map((one) => ({ ...one, plain: withoutId(one.message, relief.predecessor, 'old') })),
      resumable: Boolean(relief.arrival?.installed),
      isHandBack: review.packet.isHandBack,
      conversation: conversationOf(review, packet.cuts),
      access: agents[successor.agent].launchSettings?.accessOf(successor.settings) ?? null,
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
