import { createHash } from 'node:crypto'
import { bech32 } from '@scure/base'
import { Refusal } from '../../system/errors.ts'

const prefix = 'pair'

/** One side of a pairing: its device's code, and a random number that it uses this once. */
export interface Party {
  device: string
  nonce: string
}

export const digest = (...parts: string[]): Buffer =>
  createHash('sha256')
    .update(['baton-pairing', ...parts].join('\n'))
    .digest()

/** A hash of the inviter, so that only it can answer to this code, and cannot choose its nonce afterwards. */
export const pairingCodeOf = ({ device, nonce }: Party): string =>
  bech32.encode(prefix, bech32.toWords(digest('code', device, nonce).subarray(0, 16)))

/** In groups, for typing. The store follows an `@`, for a machine that has chosen none. */
export const formatPairingCode = (code: string, store: string | undefined): string =>
  code.replace(/(?<=^.{5}(.{4})*)(?=.)/g, '-') + (store ? `@${store}` : '')

export const isPairingCode = (text: string): boolean => /^\W*pair/i.test(text)

export function readPairingCode(text: string): { code: string; store: string | undefined } {
  const [, typed = '', store] = /^([^@]*)(?:@(.+?)["'`]?)?$/s.exec(text.trim()) ?? []
  const code = typed.replace(/[\s\p{Cf}"'`-]/gu, '').toLowerCase()
  const decoded = bech32.decodeUnsafe(code)
  if (decoded && decoded.prefix === prefix && decoded.words.length === 26) return { code, store }
  throw new Refusal('bad-code', 'That pairing code is cut short, or has a typing mistake.', { field: 'code' })
}

/**
 * What the person compares. Neither side knows the other's nonce when it settles on its own, so a third party that has
 * seen or swapped the code makes the two numbers agree once in a million tries.
 */
export function numberOf(inviter: Party, joiner: Party): string {
  const hash = digest('number', inviter.device, inviter.nonce, joiner.device, joiner.nonce)
  return String(hash.readUIntBE(0, 6) % 1e6)
    .padStart(6, '0')
    .replace(/^.../, '$& ')
}
