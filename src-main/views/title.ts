import type { Ending } from '../agents/events.ts'
import { redact } from '../system/secrets/redact.ts'
import { clip, oneLine } from '../system/text.ts'

// A list of sessions shows these two without building a record.

const hasWords = (text: string): boolean => /[\p{L}\p{N}]/u.test(text)

/** `shop#12` for a pull request or an issue, else the site and the last part of the path that has words. */
function shortAddress(_address: string, host: string, path: string): string {
  const [, repository, number] = /\/([^/]+)(?:\/-)?\/(?:pull|pulls|issues|merge_requests)\/(\d+)/.exec(path) ?? []
  if (number) return `${repository}#${number}`
  const parts = path
    .replace(/[?#].*/, '')
    .split('/')
    .filter(Boolean)
  const from = parts.findLastIndex((part) => /\p{L}{3}/u.test(part))
  return [host, ...(from > 0 ? ['…'] : []), ...parts.slice(Math.max(0, from))].join('/')
}

/** A prompt as one line of plain words. One that starts with a heading has its title there. */
function withoutMarkup(prompt: string): string {
  const outsideCode = prompt.replace(/^```.*\n[\s\S]*?(?:^```|$(?![\s\S]))/gm, '')
  const text = (hasWords(outsideCode) ? outsideCode : prompt.replace(/^```.*/gm, ''))
    .replace(/\[\[ ## \w+ ## \]\]|\[Image #\d+\]|<!--[\s\S]*?-->/g, ' ')
    .replace(/^\s*<\/?[A-Za-z][\w:-]*(?:\s[^<>]*)?>(?=\s*$)/gm, '')
    .replace(/<([A-Za-z][\w:-]*)(?:\s[^<>]*)?>([^<]*)<\/\1>/g, (all, _, inner, at) => (at === 0 ? `${inner} ` : all))
  const lines = text.split(/[\r\n]+/).filter(hasWords)
  const heading = /^#{1,6} +(\S+ +\S.*)/.exec(lines[0] ?? '')?.[1]
  return (heading ? [heading] : lines)
    .map((line) => line.replace(/^\s*(?:(?:#{1,6}|[-*•>❯➜]|[=-]{3,}) +)+| +[=-]{3,}\s*$/g, ''))
    .join(' ')
    .replace(/!?\[([^[\]]+)\]\(\S+?\)/g, '$1')
    .replace(/https?:\/\/(?:[^\s/@]*@)?(?:www\.)?([^\s/]+)([^\s<>"'`)]*)/g, shortAddress)
    .replace(/`([^`]+)`|(?<!\S)\*\*(\S.*?)\*\*/g, '$1$2')
}

/** It is redacted first, since a secret is not recognised once its surroundings are changed. */
export function shownTitle(text: string, isNamed: boolean): string {
  const safe = redact(clip(text, 4000))
  return clip(oneLine(withoutMarkup(safe)) || oneLine(safe), isNamed ? 200 : 80)
}

export const shownEnding = (ending: Ending): Ending =>
  ending.message ? { ...ending, message: clip(redact(ending.message), 500) } : ending
