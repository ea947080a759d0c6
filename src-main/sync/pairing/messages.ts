import { setTimeout } from 'node:timers/promises'
import type { Store } from '../../store/store.ts'
import { Refusal } from '../../system/errors.ts'
import { openSigned, type PairingMessage, sealSigned } from '../format.ts'
import { codeOfSecret, newSecret } from '../keys.ts'
import { requireSyncState } from '../tables/state.ts'
import { type Controls, withConnection } from '../transport/link.ts'
import { digest } from './code.ts'

type Step = PairingMessage['step']
export type Heard<S extends Step> = Extract<PairingMessage, { step: S }> & { device: string }

const folder = 'pairing'
const pollMs = { folder: 200, other: 1000 }

/** What two devices say to each other through the store while they pair. The code alone gives its names and first key. */
export class PairingMessages {
  readonly #store: Store
  readonly #code: string
  readonly #invites: boolean
  readonly #controls: Controls
  readonly #codeKey: string
  /** Once the other device is known, only it can read what is said, and only it is heard. */
  peer: string | undefined

  constructor(store: Store, code: string, invites: boolean, controls: Controls) {
    this.#store = store
    this.#code = code
    this.#invites = invites
    this.#controls = controls
    this.#codeKey = newSecret(digest('key', code))
  }

  #nameOf(step: Step, byInviter: boolean): string {
    return `${folder}/${digest('name', this.#code, step, String(byInviter)).toString('hex', 0, 16)}`
  }

  /** It is not cancelled with the rest, since the other side must hear of that too. */
  async say(message: PairingMessage): Promise<void> {
    const reader = this.peer ?? codeOfSecret(this.#codeKey)
    const sealed = await sealSigned(requireSyncState(this.#store).secret, [reader], 'pairing', {
      code: this.#code,
      message,
    })
    await withConnection(this.#store, {}, ({ transport }) =>
      transport.put(this.#nameOf(message.step, this.#invites), sealed),
    )
  }

  /** Takes the other side's message out of the store. Anything else under its name is ignored. Undefined after `until`. */
  async hear<S extends Step>(step: S, until: number): Promise<Heard<S> | undefined> {
    const { secret, target } = requireSyncState(this.#store)
    const name = this.#nameOf(step, !this.#invites)
    for (;;) {
      const heard = await withConnection(this.#store, this.#controls, async ({ transport }) => {
        const sealed = (await transport.list(folder)).some((one) => one.name === name) && (await transport.get(name))
        const letter = sealed && (await openSigned(this.peer ? secret : this.#codeKey, 'pairing', sealed))
        if (typeof letter !== 'object') return undefined
        const { from, content } = letter
        if (from !== (this.peer ?? from) || content.code !== this.#code || content.message.step !== step)
          return undefined
        await transport.remove(name)
        return { ...content.message, device: from } as Heard<S>
      })
      if (heard || this.#store.machine.now() > until) return heard
      await setTimeout(pollMs[target.kind === 'folder' ? 'folder' : 'other'], undefined, {
        signal: this.#controls.signal,
      }).catch(() => {
        throw new Refusal('cancelled', 'Pairing was cancelled.')
      })
    }
  }

  /** Takes a message of ours back, if nobody has read it. */
  unsay(step: Step): Promise<void> {
    return withConnection(this.#store, {}, ({ transport }) => transport.remove(this.#nameOf(step, this.#invites)))
  }
}
