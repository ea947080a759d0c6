import type { Event } from '../../agents/events.ts'

/** Scripts that put no spaces between words. The index takes each of their characters as a word. */
const unspaced =
  /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f]|[\ud840-\ud8bf][\udc00-\udfff]/g

export const spaced = (text: string): string =>
  /[\u0300-\uffff]/.test(text) ? text.normalize('NFC').replace(unspaced, ' $& ') : text

/** The words of people and agents in an event. */
export function searchableText(event: Event): string | undefined {
  return 'text' in event ? event.text : undefined
}

/** A page's text as the search index takes it. */
export function wordsOf(events: Event[]): string {
  const texts: string[] = []
  for (const event of events) {
    const text = searchableText(event)
    if (text) texts.push(spaced(text))
  }
  return texts.join('\n')
}

/** The index's query for pages that may hold the phrase; undefined if it has no word to go by. */
export function queryOf(phrase: string): string | undefined {
  if (!/[\p{L}\p{N}]/u.test(phrase)) return undefined
  return `"${spaced(phrase).replace(/["\0]/g, ' ')}"*`
}

/** Matches the phrase as typed, whatever the case and the white space. */
export function patternOf(phrase: string): RegExp {
  const source = (text: string): string =>
    text
      .trim()
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
      .replace(/\s+/g, '\\s+')
  return new RegExp([...new Set([phrase, phrase.normalize('NFC'), phrase.normalize('NFD')])].map(source).join('|'), 'i')
}

/** The words of a query, if the index can go by any of them. */
export function wordsIn(phrase: string): string[] {
  return queryOf(phrase) ? [...new Set(phrase.trim().split(/\s+/))] : []
}

/** Matches where a word starts, so that `art` is not found in `cart`. Scripts without spaces have no such place. */
export function wordPatternOf(word: string): RegExp {
  const { source } = patternOf(word)
  const hasStart = /^[\p{L}\p{N}]/u.test(word.trim()) && word.trim().search(unspaced) !== 0
  return new RegExp(hasStart ? `(?<![a-z\\d\\u00c0-\\u052f])(?:${source})` : source, 'i')
}
