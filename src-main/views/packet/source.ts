import type { Address } from '../../agents/envelope.ts'
import type { CallEvent } from '../../agents/events.ts'
import type { CommitMade, GitState, SessionRecord } from '../../record/record.ts'
import type { Ancestor } from '../ancestor.ts'
import type { Brief } from '../brief.ts'
import type { Passage } from '../select.ts'
import type { Carry, OptionalPart } from './parts.ts'

export interface Commit extends Omit<CommitMade, 'ref'> {
  /** Null where this repository does not have the commit, so that only the record tells. */
  pushed: boolean | null
  /** False where git has the commit from the time of the session, and the record does not show who made it. */
  isOnRecord: boolean
}

/** The passages that were written for this handover, each list in the packet's order. */
export interface HandoffPassages {
  /** Objectives and constraints that the person settled. */
  settled: Passage[]
  /**
   * The handoff's lines, without those that Baton drafted: other parts of the packet say the same, and are more
   * current.
   */
  lines: (Passage & { rank: number; byPerson: boolean })[]
  /** Whether somebody wrote a next action. */
  hasNextAction: boolean
}

/** All that a packet is made from. Whatever needs the machine or the store has been read already. */
export interface PacketSource {
  address: Address
  /** Who the successor is, and what it must do on arrival. */
  opening: string
  /** How to search the predecessor's transcript. */
  consulting: string
  /** Where the packet's longer forms are written. */
  files: { full: string; uncut: string }
  record: SessionRecord
  brief: Brief
  /** The predecessor's last calls, with their input and output. */
  calls: CallEvent[]
  /** The conversation to tell, oldest first. The last link is the predecessor's. */
  links: Ancestor[]
  /** The reader held this work before, and `links` begin where it left. */
  isHandBack: boolean
  git: GitState
  /** Oldest first. */
  commits: Commit[]
  /** Sentences on how the repository has moved since the record ends. */
  warnings: string[]
  written: HandoffPassages
  moves: {
    claims: string[]
    notes: { author: string; file: string | null; text: string }[]
    messages: { id: string; from: string; text: string }[]
  }
  carry: Carry
  leftOut: OptionalPart[]
  /** The most characters that the full packet may have. */
  size: number
}
