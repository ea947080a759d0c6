import { Readable } from 'node:stream'
import { messageOf, Refusal, UsageError } from '../system/errors.ts'
import { collectGarbage } from '../system/v8-flags.ts'

/** Whom a capsule is sealed for: whoever knows the passphrase, or the holders of some age keys. */
export type Seal = { passphrase: string } | { recipients: string[] }

/** What may open a sealed capsule. */
export interface UnsealKeys {
  /** Called only for a capsule that takes one. */
  passphrase?(): Promise<string | undefined>
  identities?: string[]
}

type Stream = AsyncIterable<Uint8Array>

/** 128 MB of memory for each guess. Age's own 18 would take Baton past its memory bound. */
const scryptWorkFactor = 17

const toWeb = (bytes: Stream): ReadableStream<Uint8Array> =>
  Readable.toWeb(Readable.from(bytes, { highWaterMark: 1 }), {
    strategy: { highWaterMark: 1 },
  }) as ReadableStream<Uint8Array>

/** Frees the memory that deriving a key from the passphrase used, before streaming starts. */
const afterKeyWork = <T>(opening: Promise<T>): Promise<T> => opening.finally(() => collectGarbage())

export const isSealed = (head: Buffer): boolean => head.toString('latin1').startsWith('age-encryption.org/')

/** Seals one stream. */
export type Sealer = (plain: Stream) => Stream

/**
 * Derives the keys at once, so that a bad recipient is refused before any work, and scrypt's memory is free again
 * before streaming.
 */
export async function createSealer(seal: Seal): Promise<Sealer> {
  const { Encrypter } = await import('age-encryption')
  const encrypter = new Encrypter()
  if ('passphrase' in seal) {
    encrypter.setPassphrase(seal.passphrase)
    encrypter.setScryptWorkFactor(scryptWorkFactor)
  } else {
    for (const [index, recipient] of seal.recipients.entries()) {
      try {
        encrypter.addRecipient(recipient.trim())
      } catch {
        // The error does not quote the value, since it may be a secret key given by mistake.
        const message = `Recipient ${index + 1} is not an age public key, which starts with "age1".`
        throw new UsageError(message, message, 'recipient')
      }
    }
  }
  const input = Promise.withResolvers<Stream>()
  async function* later(): Stream {
    yield* await input.promise
  }
  const sealed = await afterKeyWork(encrypter.encrypt(toWeb(later())))
  return (plain) => {
    input.resolve(plain)
    return sealed
  }
}

/** The secret keys in the text of an age identity file. */
export function identitiesIn(text: string): string[] {
  const identities = text.match(/^\s*AGE-SECRET-KEY-[A-Z0-9-]+/gm)?.map((line) => line.trim())
  if (!identities) throw new UsageError('The identity file holds no age key, which starts with "AGE-SECRET-KEY-".')
  return identities
}

async function createDecrypter(takesPassphrase: boolean, keys: UnsealKeys) {
  const { Decrypter } = await import('age-encryption')
  const decrypter = new Decrypter()
  if (takesPassphrase) {
    const passphrase = await keys.passphrase?.()
    if (!passphrase) {
      throw new Refusal(
        'needs-passphrase',
        'This capsule is sealed with a passphrase. Give it with --passphrase-file or in BATON_PASSPHRASE.',
      )
    }
    decrypter.addPassphrase(passphrase)
  } else if (!keys.identities?.length) {
    throw new Refusal('needs-identity', 'This capsule is sealed to an age key. Name its identity file with --identity.')
  }
  try {
    for (const identity of keys.identities ?? []) decrypter.addIdentity(identity)
  } catch {
    throw new UsageError('The age key in the identity file is damaged.')
  }
  return decrypter
}

/** `head` is the start of `sealed`. Failures of `sealed` itself pass through as they are. */
export async function* unsealCapsule(sealed: Stream, head: Buffer, keys: UnsealKeys): Stream {
  const takesPassphrase = head.includes('\n-> scrypt ')
  const decrypter = await createDecrypter(takesPassphrase, keys)
  try {
    yield* await afterKeyWork(decrypter.decrypt(toWeb(sealed)))
  } catch (cause) {
    if (cause instanceof Error && 'code' in cause) throw cause
    if (!messageOf(cause).startsWith('no identity matched')) {
      throw new Refusal('damaged-capsule', 'The capsule is damaged or truncated: its seal does not hold.', { cause })
    }
    throw takesPassphrase
      ? new Refusal('wrong-passphrase', 'Wrong passphrase: it does not open this capsule.')
      : new Refusal('wrong-identity', 'Wrong key: this capsule is sealed for someone else.')
  }
}
