import type { AgentId, Launch } from '../agents/agent.ts'
import type { Access, LaunchSettings } from '../agents/launch-settings.ts'
import type { Brief } from '../views/brief.ts'
import type { Carry, OptionalPart } from '../views/packet/parts.ts'
import type { Holdings } from './holdings.ts'
import type { Instance } from './instances.ts'
import type { Target } from './targets.ts'

/** Why a handoff is wanted. They steer drafting, and are no part of a handoff's content, identity or authority. */
export const rolloverReasons = [
  'user_requested',
  'host_context_budget',
  'host_compaction',
  'context_quality',
  'delegation',
  'manual_checkpoint',
] as const

export type RolloverReason = (typeof rolloverReasons)[number]

/** `asked` by a person or an agent; `taken` by another device; a `hand-back` by a person. The rest raise themselves. */
export const causes = [
  'asked',
  'usage-limit',
  'allowance',
  'context',
  'died',
  'copy-refused',
  'cleared',
  'arrival',
  'taken',
  'hand-back',
] as const

export type Cause = (typeof causes)[number]

/** A `new` session, the same terminal after `/clear`, a `running` instance, or an arrived session that is to `resume`. */
export type SuccessorRoute = 'new' | 'clear' | 'running' | 'resume'

/** What the approver says of the successor. Whatever is left out has a default. */
export interface SuccessorChoice {
  agent?: AgentId
  /** A profile's name, which says the agent too. */
  profile?: string
  to?: string
  sameTerminal?: boolean
  cwd?: string
  /** Empty for the agent's own default. */
  model?: string
  /** What a new session may do unasked, in place of what it would inherit. */
  access?: Access | 'inherited'
  /** Whether that `access` is remembered for the project. */
  forProject?: boolean
  /** Launch settings instead of the inherited ones. */
  preset?: string
  /** Changes to the launch settings, each as `key=value`. */
  set?: string[]
  continue?: boolean
  /** By default `whole` for another profile of the same agent, unless the context is nearly full, and else `packet`. */
  carry?: Carry
  leaveOut?: OptionalPart[]
}

/**
 * What the person saw in a review, and so what their approval covers. `relief/review/review-fingerprint.ts` compares it with the
 * present. It is kept by whoever showed it: `Relief.shown` for the command line, the open review for the window, and
 * `Relief.whenIdle` for an approval that waits, which a later look at the review must not widen.
 */
export interface Shown {
  claims: string[]
  handoff: string
  instructions: string
  successor: string
}

/** What came from another machine. Nobody holds its claims here until the relief is approved. */
export interface Arrival {
  from: string
  holdings: Holdings | null
  brief: Brief
  installed: boolean
}

/** What an approval changed, which is what its undo needs. */
export interface Moved {
  claims: Target[]
  leads: string[]
  notes: string[]
  messages: string[]
  checkpoints: string[]
  /** Notes that the relief itself made from files. */
  captured: string[]
  predecessorWas: Instance['state']
  /** Set for a successor that was there before the relief. `instructions` counts those that it had been given. */
  successorHad?: { state: Instance['state']; claims: Target[]; instructions?: number }
}

export interface Relief {
  id: string
  predecessor: string
  /** While it is only requested: the instance that the request proposes. */
  successor: string | null
  state: 'requested' | 'approved' | 'rejected' | 'withdrawn' | 'undone'
  cause: Cause
  /** Tells one occurrence of a cause from the next, so that a rejected request is not raised again. */
  occasion: string | null
  detail: string | null
  reasons: RolloverReason[]
  requestedBy: string
  requestedAt: number
  resetsAt: number | null
  snoozedUntil: number | null
  arrival: Arrival | null
  shown: Shown | null
  whenIdle: { choice: SuccessorChoice; shown: Shown; launch: boolean } | null
  decidedAt: number | null
  /** The order of approvals, whatever the clock said. */
  sequence: number | null
  route: SuccessorRoute | null
  moved: Moved | null
  token: string
  packet: string | null
  /** The form that a hook can deliver, where `packet` is too long for that. */
  shortPacket: string | null
  /** Whether the successor's next turn must be given the packet. */
  packetDue: 0 | 1
  launch: Launch | null
  launchedAt: number | null
  acknowledgedAt: number | null
  /** The config folder, settings and model that a new successor was started with. */
  profile: string | null
  settings: LaunchSettings | null
  model: string | null
  carry: Carry | null
  /** Why an approval that waited for the end of a turn was not carried out. */
  refusal: string | null
  /** Whether the person has answered the offer that follows its limit's reset. */
  resetAnswered: 0 | 1
}
