import { keyRules } from './keys.ts'
import { randomTokenRule } from './random.ts'
import type { Secret, SecretRule } from './rule.ts'
import { rareValueRules, valueRules } from './values.ts'

export type { Secret }

/** No named secret is longer, with the text that gives it away, so a stream can be scanned in overlapping pieces. */
export const secretReach = 20_000

const namedRules = [...keyRules, ...valueRules]
const allRules = [...namedRules, ...rareValueRules, randomTokenRule]

function secretsBy(rules: SecretRule[], text: string): Secret[] {
  const found: Secret[] = []
  for (const { hints, pattern, judge } of rules) {
    if (hints && !hints.some((hint) => hint.test(text))) continue
    pattern.lastIndex = 0
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const secret = judge(match)
      if (!secret) continue
      found.push(secret)
      pattern.lastIndex = Math.max(pattern.lastIndex, secret.offset + secret.length)
    }
  }
  const apart: Secret[] = []
  for (const secret of found.sort((a, b) => a.offset - b.offset)) {
    const last = apart.at(-1)
    if (!last || secret.offset >= last.offset + last.length) apart.push(secret)
    else last.length = Math.max(last.length, secret.offset + secret.length - last.offset)
  }
  return apart
}

/** The likely secrets in plain or JSON-escaped text, in order and never overlapping. */
export const secretsIn = (text: string): Secret[] => secretsBy(allRules, text)

/**
 * Only those that a prefix or a name gives away, for whole transcripts. These are full of random signatures and
 * pictures, and looking for commands and rarer names too would double the time.
 */
export const namedSecretsIn = (text: string): Secret[] => secretsBy(namedRules, text)

/** Replaces each likely secret with `[redacted]`, and leaves everything else as it is. */
export function redact(text: string): string {
  let redacted = ''
  let position = 0
  for (const { offset, length } of secretsIn(text)) {
    redacted += `${text.slice(position, offset)}[redacted]`
    position = offset + length
  }
  return position === 0 ? text : redacted + text.slice(position)
}
