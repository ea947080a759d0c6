import { writtenFor } from '../../handoff/passages.ts'
import type { Machine } from '../../system/machine.ts'
import { type Packet, PacketComposer } from '../../views/packet/compose.ts'
import type { Review } from '../review/review.ts'
import { packetFile } from '../successor/launch.ts'
import { contextLimit } from '../successor/turns.ts'
import { consulting, opening } from './opening.ts'

export function composerFor(machine: Machine, review: Review): PacketComposer {
  const { relief, successor, handoff, brief, git, moves } = review
  return new PacketComposer({
    ...review.packet,
    address: { to: successor.id, token: relief.token },
    opening: opening(machine, review),
    consulting: consulting(machine, review),
    files: { full: packetFile(machine, relief.id, 'packet.md'), uncut: packetFile(machine, relief.id, 'uncut.md') },
    brief,
    git,
    moves,
    warnings: handoff.author === 'record' ? handoff.warnings : [],
    written: writtenFor(handoff),
  })
}

/** The packet that the successor is given: only the short form, where a hook must deliver it. */
export const givenPacket = (machine: Machine, review: Review): Packet =>
  composerFor(machine, review).within(review.successor.isOpen ? contextLimit : review.packet.size)
