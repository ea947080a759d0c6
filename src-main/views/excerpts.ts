import type { Entry } from '../agents/events.ts'
import { redact } from '../system/secrets/redact.ts'
import { oneLine } from '../system/text.ts'

const margin = 80
/** Text this far around a hit is redacted, so that a secret which the excerpt cuts is still seen whole. */
const secretReach = 8000

/** The words around a search's hit. `pattern` is global, and matches at `index`. */
export function excerptAround(text: string, index: number, pattern: RegExp): string {
  const from = Math.max(0, index - secretReach)
  const raw = text.slice(from, index + secretReach + pattern.source.length)
  const near = redact(raw)
  // Redaction moves the hit, but mostly leaves as many matches before it.
  const earlier = [...raw.matchAll(pattern)].filter((one) => one.index < index - from).length
  const matches = [...near.matchAll(pattern).take(earlier + 1)]
  const match = matches.at(-1)
  const at = match?.index ?? Math.max(0, near.indexOf('[redacted'))
  const [start, end] = [Math.max(0, at - margin), at + (match?.[0].length ?? 0) + margin]
  const cut = near.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '')
  return `${start > 0 ? '…' : ''}${oneLine(cut)}${end < near.length ? '…' : ''}`
}

/** One entry of a transcript as it may be shown. */
export function redactedEntry(entry: Entry): Entry {
  const texts = Object.entries(entry).filter(
    ([name, value]) => !['packetTokens', 'printed', 'outputAt'].includes(name) && value !== undefined,
  )
  return Object.fromEntries(
    texts.map(([name, value]) => [name, typeof value === 'string' ? redact(value) : value]),
  ) as Entry
}
