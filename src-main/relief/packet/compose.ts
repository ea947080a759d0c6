import { wrapPacket } from '../../agents/envelope.ts'
import type { Profile } from '../../agents/profiles.ts'
import type { Activity } from '../../brief/activity.ts'
import { Selection, whole } from '../../brief/select.ts'
import type { Machine } from '../../system/machine.ts'
import { count } from '../../system/text.ts'
import type { Ancestor } from '../../team/ancestors.ts'
import type { OptionalPart } from '../../team/relief-types.ts'
import type { Review } from '../review/review.ts'
import { packetFile } from '../successor/launch.ts'
import { contextLimit } from '../successor/turns.ts'
import type { Commit } from './commits.ts'
import { buildPacketContents, type PacketContents } from './contents.ts'
import { consulting, opening } from './opening.ts'

/** What a packet is made from. */
export interface PacketSource
  extends Pick<
    Review,
    'relief' | 'instance' | 'successor' | 'moves' | 'chain' | 'brief' | 'git' | 'handoff' | 'missing'
  > {
  /** The conversation to tell, oldest first. The last link is the predecessor's. */
  links: Ancestor[]
  /** The reader held this work before, and `links` begin where it left. */
  isHandBack: boolean
  activity: Activity
  commits: Commit[]
  predecessorProfile: Profile
  leftOut: OptionalPart[]
  /** How many characters the successor is given, where the way of delivery allows it. */
  size: number
}

/** What did not fit, of one kind of thing. */
export interface Cut {
  /** In the singular: "instruction". */
  what: string
  leftOut: number
  shortened: number
}

export interface Packet {
  /** In its envelope. */
  text: string
  cuts: Cut[]
}

const plurals: Record<string, string> = {
  reply: 'replies',
  summary: 'summaries',
  'line of the handoff': 'lines of the handoff',
  'list entry': 'list entries',
}

export function cutText({ what, leftOut, shortened }: Cut): string {
  const counted = (number: number): string => count(number, what, plurals[what])
  if (leftOut === 0) return `${counted(shortened)} shortened`
  return `${counted(leftOut)} left out${shortened > 0 ? ` and ${shortened} shortened` : ''}`
}

const bodyOf = (head: string, text: string, foot: string[]): string =>
  `${head}${text}\n\n${foot.filter(Boolean).join('\n')}`.trimEnd().toWellFormed()

/** Makes the packet in any size. The contents are gathered once, and each size is one selection from them. */
export class PacketComposer {
  readonly #machine: Machine
  readonly #source: PacketSource
  readonly #head: string
  readonly #contents: PacketContents

  constructor(machine: Machine, review: Review) {
    const source = { ...review, ...review.packet }
    this.#machine = machine
    this.#source = source
    this.#head = opening(machine, source)
    this.#contents = buildPacketContents(source)
  }

  /** What the successor is given: only the short form, where a hook must deliver it. */
  given(): Packet {
    return this.within(this.#source.successor.isOpen ? contextLimit : this.#source.size)
  }

  within(size: number): Packet {
    const { relief, successor } = this.#source
    const { passages, kinds, rounds } = this.#contents
    const wrap = (text: string, cuts: Cut[]): string =>
      wrapPacket({ to: successor.id, token: relief.token }, bodyOf(this.#head, text, this.#foot(cuts, size)))
    const worst = kinds.flatMap(([what, { length }]) =>
      length > 0 ? { what, leftOut: length + 1, shortened: length } : [],
    )
    const room = size - Math.max(wrap('', worst).length, wrap('', []).length)
    const selection = new Selection(rounds(room), room)
    const cuts = kinds
      .map(([what, some]) => ({ what, ...selection.cuts(some) }))
      .filter(({ leftOut, shortened }) => leftOut + shortened > 0)
    return { text: wrap(selection.text(passages), cuts), cuts }
  }

  /** All of it, without an envelope, for a file. */
  uncut(): string {
    const { passages } = this.#contents
    const selection = new Selection([[{ wants: passages.map((passage) => [passage, whole]) }]], whole)
    return `${bodyOf(this.#head, selection.text(passages), this.#foot([], whole))}\n`
  }

  #foot(cuts: Cut[], size: number): string[] {
    const { relief, leftOut } = this.#source
    const file = (name: 'packet.md' | 'uncut.md'): string => packetFile(this.#machine, relief.id, name)
    const isShortForm = size < this.#source.size && cuts.length > 0
    return [
      leftOut.length > 0 ? `The person left these parts out: ${leftOut.join(', ')}.` : '',
      cuts.length > 0 ? `Cut: ${cuts.map(cutText).join('; ')}.` : '',
      isShortForm ? `This is the short form. Read the full packet before you go on: ${file('packet.md')}` : '',
      size === whole ? '' : `The uncut packet: ${file('uncut.md')}`,
      isShortForm ? '' : consulting(this.#machine, this.#source),
    ]
  }
}
