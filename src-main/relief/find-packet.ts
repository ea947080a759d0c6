import { readFileSync } from 'node:fs'
import type { Baton } from '../catalog/baton.ts'
import { Refusal } from '../system/errors.ts'
import { unlessMissing } from '../system/files.ts'
import type { Instance } from '../team/instances.ts'
import { packetFile } from '../team/packet-files.ts'
import { findOpenRequest, findReliefInto, findReliefs } from '../team/reliefs.ts'
import { composerFor, givenPacket } from './packet.ts'
import { buildReview } from './review.ts'
import { contextLimit } from './turns.ts'

/** The packet that an instance was given; else the one that its successor was given, or would be. */
export async function findPacket(baton: Baton, { id }: Instance, form?: 'short' | 'uncut'): Promise<string> {
  const { store, machine } = baton
  const given =
    findReliefInto(store, id) ??
    findReliefs(store, { predecessor: id, state: 'approved' }).find(({ packet }) => packet !== null)
  if (given?.packet) {
    const whole =
      form === 'uncut'
        ? unlessMissing(() => readFileSync(packetFile(machine, given.id, 'uncut.md'), 'utf8'))
        : (form === 'short' && given.shortPacket) || given.packet
    if (whole === undefined) throw new Refusal('no-packet', `The uncut packet of relief ${given.id} was deleted.`)
    return whole
  }
  const open = findOpenRequest(store, id)
  if (!open)
    throw new Refusal(
      'no-packet',
      `${id} was given no packet, and has no relief waiting. \`baton relief request '${id}'\` makes one.`,
    )
  const review = await buildReview(baton, open, {})
  if (!form) return givenPacket(machine, review).text
  const composer = composerFor(machine, review)
  return form === 'uncut' ? composer.uncut() : composer.within(contextLimit).text
}
