import type { CatalogDatabase } from '../tables/database.ts'
import { findOtherForms } from './stems.ts'
import { queryOf, wordPatternOf } from './words.ts'

/** One word of a query in all its forms, or a part of it that stood in quotes. */
export interface Term {
  /** For the index. */
  query: string
  /** One phrase that matches all its forms, and more. SQLite's NEAR takes nothing else. */
  start: string
  /** For a text. */
  pattern: RegExp
  /** It stood in quotes, so a session that lacks it is not found. */
  required: boolean
}

const quoted = /(?<!\S)["“]([^"“”]+)["”](?!\S)/g
/** How people begin to describe the session that they want. */
const preamble = /^(?:the|that|a) (?:session|one|chat|conversation|time) (?:where|when|about|in which|that|with) /i
const fillers = new Set(
  `a about an and are as at be been but by can could did do does for from had has have how i if in into is it its me my
  of on or our should so than that the their them then there these they this to us was we were what when where which
  while who why will with would you your`.split(/\s+/),
)
/** A longer query is a quotation, whose longest words are enough. */
const mostTerms = 8

/** What is sought letter for letter: the query, without the quotes around it. */
export const phraseOf = (typed: string): string => /^["“]([^"“”]*[^"“”\s][^"“”]*)["”]$/.exec(typed.trim())?.[1] ?? typed

/** The words that say what is sought, in lower case and without the punctuation of a sentence. */
function wordsOf(text: string): string[] {
  const words = text
    .split(/\s+/)
    .map((word) =>
      word.replace(/^[("'`[]+|(?:['’]s)?[.,:;!?)"'`\]]*$/g, '').replace(/[A-Z]/g, (one) => one.toLowerCase()),
    )
    .filter(queryOf)
  const telling = words.filter((word) => !fillers.has(word))
  const distinct = [...new Set(telling.length > 0 ? telling : words)]
  const longest = new Set(distinct.toSorted((a, b) => b.length - a.length).slice(0, mostTerms))
  return distinct.filter((word) => longest.has(word))
}

const sharedStart = (a: string, b: string): string => (b.startsWith(a) ? a : sharedStart(a.slice(0, -1), b))

export function termsOf(database: CatalogDatabase, typed: string, exact: boolean): Term[] {
  const quotes = exact ? [typed] : [...typed.matchAll(quoted)].map(([, inner = '']) => inner)
  const words = exact ? [] : wordsOf(typed.replace(quoted, ' ').trim().replace(preamble, ''))
  const forms = findOtherForms(database, words)
  return [...quotes, ...words].flatMap((text, index) => {
    const required = index < quotes.length
    const [query, others] = [queryOf(text), (!required && forms.get(text)) || []]
    if (!query) return []
    const sources = [wordPatternOf(text).source, ...others.map((form) => `\\b${form}\\b`)]
    return {
      query: `(${[query, ...others.map((form) => `"${form}"`)].join(' OR ')})`,
      start: queryOf(others.reduce(sharedStart, text)) ?? query,
      pattern: new RegExp(sources.join('|'), 'i'),
      required,
    }
  })
}
