import { identityToRecipient } from 'age-encryption'
import { eachAtOnce } from '../system/at-once.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { objectName, objectsFolder } from './format.ts'
import { seal, unseal } from './keys.ts'
import { addWant, removeWant } from './tables/offers.ts'
import { addUploads, isUploaded } from './tables/sent.ts'
import { markDue } from './tables/state.ts'
import type { Connection } from './transport/link.ts'

export interface Outbox {
  outbox: string
  key: string
}

/** A chunk or a page. `hash` is that of its bytes before compression. */
export interface Piece {
  hash: string
  packed(): Uint8Array
}

/** Each batch costs a write of the database, and on git a push. A kill means that the last one is sent twice. */
const batchBytes = 16 << 20

/** Waits until all that was put is in the store, and records that. */
export async function finishBatch(link: Connection): Promise<void> {
  const { names } = link.batch
  link.batch = { names: new Set(), bytes: 0 }
  await link.transport.flush()
  if (names.size > 0) addUploads(link.store, [...names])
}

/** Seals and puts those that are not in the store yet. The caller calls `finishBatch`. */
export async function putObjects(link: Connection, outbox: Outbox, pieces: Piece[]): Promise<void> {
  const { store, transport } = link
  const named = new Map(pieces.map((piece) => [objectName(outbox, piece.hash), piece]))
  const missing = [...named].filter(([name]) => !link.batch.names.has(name) && !isUploaded(store, name))
  if (missing.length === 0) return
  const recipient = await identityToRecipient(outbox.key)
  let done = 0
  await eachAtOnce(missing, async ([name, piece]) => {
    const sealed = await seal([recipient], piece.packed())
    await transport.put(name, sealed)
    link.bytesSent += sealed.length
    link.batch.names.add(name)
    link.batch.bytes += sealed.length
    if (link.batch.bytes >= batchBytes) await finishBatch(link)
    link.progress?.({ label: 'Sending', done: ++done, total: missing.length })
  })
}

/** Hands an object's packed bytes to `accept`, which checks them against their hash. */
export async function getObject<T>(
  link: Connection,
  outbox: Outbox & { name: string },
  hash: string,
  accept: (packed: Uint8Array) => T | Promise<T>,
): Promise<T> {
  const { store, transport } = link
  const name = objectName(outbox, hash)
  let found = false
  for await (const candidate of withCopies(link, outbox, name)) {
    const sealed = await transport.get(candidate)
    found ||= sealed !== undefined
    const packed = sealed && (await unseal(outbox.key, sealed))
    if (!(packed instanceof Uint8Array)) continue
    try {
      const accepted = await accept(packed)
      if (removeWant(store, name)) markDue(store, 'head')
      return accepted
    } catch (error) {
      if (codeOf(error) !== 'damaged-chunk') throw error
    }
  }
  const from = `Part of what ${outbox.name} sent`
  if (!found) throw new Refusal('arriving', `${from} has not arrived yet. Nothing was changed. Try again in a moment.`)
  if (addWant(store, name)) markDue(store, 'head')
  throw new Refusal('arriving', `${from} is half copied or damaged, and has been asked for again. Nothing was changed.`)
}

/** A sync tool may have put the whole file beside it, as `name (1)` or `name.sync-conflict-…`. */
async function* withCopies({ transport }: Connection, { outbox }: Outbox, name: string): AsyncGenerator<string> {
  yield name
  for (const entry of await transport.list(objectsFolder(outbox))) {
    if (entry.name !== name && entry.name.startsWith(name)) yield entry.name
  }
}
