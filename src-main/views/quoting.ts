import { redact } from '../system/secrets/redact.ts'
import { clip, oneLine, printable } from '../system/text.ts'
import type { Passage } from './select.ts'
import { gap, startAndEnd } from './shorten.ts'

/** A terminal pastes a line break as a bare carriage return. */
const safe = (text: string): string => printable(redact(text).replace(/\r(?!\n)/g, '\n'))

/** Redacts text that is not the person's, and keeps it from opening the tags that mark theirs. */
export const escapeUntrusted = (text: string): string =>
  safe(text).replace(/<(?=[\s\p{Cf}]*\/?[\s\p{Cf}]*(person|baton-packet))/giu, '‹')

/** Each unbroken stretch has tags of its own, so that two are never read as one sentence. */
export const quotePerson = (pieces: (string | undefined)[]): string =>
  pieces.map((piece) => (piece === undefined ? gap : `<person>${safe(piece)}</person>`)).join(' ')

/** Every line is marked, so that none can pass for one of the packet's own. */
export const blockQuote = (text: string): string => text.replace(/^(?=.)/gm, '> ').replace(/^$/gm, '>')

/** Outside text as a part of one line. It is redacted before it is cut, since half a secret is not recognised. */
export const inLine = (text: string, length: number): string => clip(oneLine(escapeUntrusted(text)), length)

/** A line that is shown whole or not at all. Its text is computed only if it is selected. */
export function line(headings: string[], word: () => string, inline?: boolean): Passage {
  return { headings, inline, length: 0, render: word }
}

/** A label, and outside text quoted under it. With `startShare` 0, a cut keeps only its end. */
export function quotation(headings: string[], label: string, text: string, startShare?: number): Passage {
  let escaped: string | undefined
  return {
    headings,
    length: text.length,
    render(length) {
      escaped ??= escapeUntrusted(text)
        .replace(/^\n+|\s+$/g, '')
        .replace(/\n{3,}/g, '\n\n')
      const shown = length >= text.length ? escaped : startAndEnd(escaped, length, startShare)
      return `${label}\n${blockQuote(shown)}`
    },
  }
}

/** A line that may go on with a list. A cut takes whole items off its end. */
export function listPassage(headings: string[], start: () => string, lead: string, items: string[]): Passage {
  const all = items.join(', ')
  return {
    headings,
    length: all.length,
    render(length) {
      const shown = length >= all.length ? all : all.slice(0, Math.max(0, all.lastIndexOf(', ', length)))
      return start() + (shown && `${lead}${inLine(shown, shown.length * 2)}${shown === all ? '' : ' and more'}`)
    },
  }
}
