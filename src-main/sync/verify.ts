import type { Baton } from '../catalog/baton.ts'
import { withChunks } from '../chunks/chunks.ts'
import { messageOf } from '../system/errors.ts'
import { codeOfSecret } from './keys.ts'
import { chunksOfOffer } from './sending/send.ts'
import { listNewestSent } from './tables/sent.ts'
import { readState } from './tables/state.ts'

function keyIsSound({ secret, code }: { secret: string; code: string }): boolean {
  try {
    return codeOfSecret(secret) === code
  } catch {
    return false
  }
}

/** Checks this machine's side, without the store: its key, and that it could send each session again. */
export async function verifySync({ store, machine }: Baton): Promise<string[]> {
  const state = readState(store)
  if (!state) return []
  const faults = keyIsSound(state) ? [] : ["This device's sync key is damaged."]
  await withChunks(machine, async (chunks) => {
    for (const sent of listNewestSent(store)) {
      try {
        for (const chunk of chunksOfOffer(chunks, sent)) chunks.readPacked(chunk)
      } catch (error) {
        faults.push(`Checkpoint ${sent.offer.id} is offered to other devices, but cannot be read: ${messageOf(error)}`)
      }
    }
  })
  return faults
}
