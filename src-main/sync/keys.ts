import { createHash, randomBytes } from 'node:crypto'
import { ed25519 } from '@noble/curves/ed25519.js'
import { bech32 } from '@scure/base'
import { Decrypter, Encrypter } from 'age-encryption'

/*
 * A device has one Ed25519 key, and its code is the public half. It signs with that key, and age seals to the same
 * key in its X25519 form, as age does for SSH keys. So a code is short, and is all that another device needs.
 */
const codePrefix = 'baton'
const secretPrefix = 'baton-secret-key-'

const encode = (prefix: string, bytes: Uint8Array): string => bech32.encode(prefix, bech32.toWords(bytes))

function decode(prefix: string, text: string): Uint8Array {
  const decoded = bech32.decodeToBytes(text)
  if (decoded.prefix !== prefix || decoded.bytes.length !== 32) throw new Error(`It is not a ${prefix} key.`)
  return decoded.bytes
}

export const newSecret = (seed: Uint8Array = randomBytes(32)): string => encode(secretPrefix, seed).toUpperCase()

/** Throws unless `secret` is a device's. */
export const codeOfSecret = (secret: string): string =>
  encode(codePrefix, ed25519.getPublicKey(decode(secretPrefix, secret)))

/** A code as a person may paste it, in its one spelling; undefined if it is mistyped or no usable key. */
export function readCode(text: string): string | undefined {
  const code = text.replace(/[\s\p{Cf}"'`-]/gu, '').toLowerCase()
  try {
    return ed25519.Point.fromBytes(decode(codePrefix, code)).isSmallOrder() ? undefined : code
  } catch {
    return undefined
  }
}

/** What stands for a device in lists. */
export const idOfCode = (code: string): string => createHash('sha256').update(code).digest('hex').slice(0, 8)

export const recipientOfCode = (code: string): string =>
  encode('age', ed25519.utils.toMontgomery(decode(codePrefix, code)))

export const identityOfSecret = (secret: string): string =>
  encode('age-secret-key-', ed25519.utils.toMontgomerySecret(decode(secretPrefix, secret))).toUpperCase()

export const sign = (secret: string, message: Uint8Array): Uint8Array =>
  ed25519.sign(message, decode(secretPrefix, secret))

export function isSignedBy(code: string, message: Uint8Array, signature: Uint8Array): boolean {
  try {
    return ed25519.verify(signature, message, decode(codePrefix, code), { zip215: false })
  } catch {
    return false
  }
}

export function seal(recipients: string[], bytes: Uint8Array): Promise<Uint8Array> {
  const encrypter = new Encrypter()
  for (const recipient of recipients) encrypter.addRecipient(recipient)
  return encrypter.encrypt(bytes)
}

/** `not-ours` if it is sealed to others; `damaged` if it is cut short, altered or no age file. */
export async function unseal(identity: string, sealed: Uint8Array): Promise<Uint8Array | 'not-ours' | 'damaged'> {
  const decrypter = new Decrypter()
  decrypter.addIdentity(identity)
  try {
    return await decrypter.decrypt(sealed)
  } catch (error) {
    return /no identity matched/.test(String(error)) ? 'not-ours' : 'damaged'
  }
}
