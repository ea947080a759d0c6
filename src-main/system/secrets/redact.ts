import { keyRules } from './keys.ts'
import { randomTokenRule } from './random.ts'
import type { Secret, SecretRule } from './rule.ts'
import { valueRules } from './values.ts'

export type { Secret }

/** No named secret is longer, with the text that gives it away, so a stream can be scanned in overlapping pieces. */
export const secretReach = 20_000

const rules: SecretRule[] = [...keyRules, ...valueRules, randomTokenRule]

function addSecrets(found: Secret[], { hints, skip, pattern, judge }: SecretRule, text: string): void {
  if (hints && !hints.some((hint) => hint.test(text))) return
  for (let from = 0; ; ) {
    pattern.lastIndex = skip?.(text, from) ?? from
    const match = pattern.exec(text)
    if (!match) return
    const secret = judge(match)
    from = Math.max(match.index + match[0].length, secret ? secret.offset + secret.length : 0)
    if (secret) found.push(secret)
  }
}

/** The likely secrets in plain or JSON-escaped text, in order and never overlapping. */
export function secretsIn(text: string): Secret[] {
  const found: Secret[] = []
  for (const rule of rules) addSecrets(found, rule, text)
  const apart: Secret[] = []
  for (const secret of found.sort((a, b) => a.offset - b.offset)) {
    const last = apart.at(-1)
    if (!last || secret.offset >= last.offset + last.length) apart.push(secret)
    else last.length = Math.max(last.length, secret.offset + secret.length - last.offset)
  }
  return apart
}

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
