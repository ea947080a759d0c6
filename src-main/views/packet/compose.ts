import { wrapPacket } from '../../agents/envelope.ts'
import { count } from '../../system/text.ts'
import { Selection, whole } from '../select.ts'
import { buildPacketContents, type PacketContents } from './contents.ts'
import type { PacketSource } from './source.ts'

/** The passages of one kind that did not fit. */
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

/** A packet's size after a full context. A larger packet gives the extra room to the conversation alone. */
export const compactSize = 44_000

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
  readonly #source: PacketSource
  readonly #contents: PacketContents

  constructor(source: PacketSource) {
    this.#source = source
    this.#contents = buildPacketContents(source)
  }

  /** With at most `size` characters. It is smaller where the conversation does not need them all. */
  within(size: number): Packet {
    const { address, opening } = this.#source
    const { passages, kinds, plan } = this.#contents
    const wrap = (text: string, cuts: Cut[]): string =>
      wrapPacket(address, bodyOf(opening, text, this.#foot(cuts, size)))
    const worst = kinds.flatMap(([what, { length }]) =>
      length > 0 ? { what, leftOut: length + 1 + this.#lostReplies, shortened: length } : [],
    )
    const frame = Math.max(wrap('', worst).length, wrap('', []).length)
    const { rounds, room } = plan(size - frame, Math.min(size, compactSize) - frame, size < this.#source.size)
    const selection = new Selection(rounds, room)
    const cuts = kinds
      .map(([what, some]) => ({ what, ...selection.cuts(some) }))
      .map((cut) => (cut.what === 'reply' ? { ...cut, leftOut: cut.leftOut + this.#lostReplies } : cut))
      .filter(({ leftOut, shortened }) => leftOut + shortened > 0)
    return { text: wrap(selection.text(passages), cuts), cuts }
  }

  /** All of it, without an envelope, for a file. */
  uncut(): string {
    const { passages } = this.#contents
    const selection = new Selection([[{ wants: passages.map((passage) => [passage, whole]) }]], whole)
    const lost = this.#lostReplies > 0 ? [{ what: 'reply', leftOut: this.#lostReplies, shortened: 0 }] : []
    return `${bodyOf(this.#source.opening, selection.text(passages), this.#foot(lost, whole))}\n`
  }

  /** The replies of earlier sessions that were too many to be passed on. */
  get #lostReplies(): number {
    return this.#source.links.reduce((total, { saidLeftOut = 0 }) => total + saidLeftOut, 0)
  }

  #foot(cuts: Cut[], size: number): string[] {
    const { files, consulting, leftOut, carry } = this.#source
    const isShortForm = size < this.#source.size && cuts.length > 0
    return [
      leftOut.length > 0
        ? `The person left these parts out: ${leftOut.join(', ')}${carry === 'words' ? ", and the agents' notes and handoff" : ''}.`
        : '',
      cuts.length > 0 ? `Cut: ${cuts.map(cutText).join('; ')}.` : '',
      isShortForm ? `This is the short form. Read the full packet before you go on: ${files.full}` : '',
      size === whole ? '' : `The uncut packet: ${files.uncut}`,
      isShortForm ? '' : consulting,
    ]
  }
}
