import { basename } from 'node:path'
import type { ShownEntry } from '../catalog/session.ts'

const listItem = /^\s*(?:[-*+•]|\w[.)]|\d+[.)]) /
/** A row of a table, a rule, a heading or a lone tag. */
const layout = /^(?:\||[-*_=\s]*$|#{1,6} |<\/?\w[^>]*>$)/

/** The lines of a reply that are sentences or items of a list, without Markdown's marks. */
function listProse(reply: string): string[] {
  // A block of code that is never closed runs to the end.
  const code = /^[ \t]*(```|~~~)[^`\n]*$[\s\S]*?(?:^[ \t]*\1+[`~ \t]*$|(?![\s\S]))/gm
  return reply
    .replaceAll('\r', '')
    .replace(code, '')
    .split('\n')
    .filter((line) => !layout.test(line.trim()))
    .map((line) =>
      line
        .replace(/^\s*> ?/, '')
        .replace(/\[([^[\]]+)\]\([^()\s]*\)/g, '$1')
        .replace(/`([^`]+)`|\*\*([^*]+)\*\*/g, (_, ticked, bold) => ticked ?? bold.replaceAll('`', ''))
        .trimEnd(),
    )
}

const isQuestion = (line: string): boolean => /\?(?![\w.?=])|？/.test(line)

/** How a reply ends: its last paragraph, with the list that follows it, which may hold a question's choices. */
function closingOf(reply: string): string[] {
  const lines = listProse(reply)
  const last = lines.findLastIndex((line) => /^\S/.test(line) && !listItem.test(line))
  return lines.slice(Math.max(0, last))
}

export const endsWithQuestion = (entry: ShownEntry | undefined): boolean =>
  entry?.type === 'reply' && closingOf(entry.text).some(isQuestion)

/** A server's tool is named `mcp__SERVER__TOOL`. */
const toolName = (tool: string): string => tool.replace(/^mcp__(.+?)__(.+)/, '$2 of $1')

/**
 * What an agent is doing, asks or said last. A reply may give several lines. `isPlain` leaves out the name of a tool
 * that the row's label stands for.
 */
export function wordsOf(entry: ShownEntry | undefined, isPlain: boolean): string | undefined {
  if (entry?.type === 'reply') return closingOf(entry.text).join('\n')
  if (entry?.type === 'instruction') return entry.text
  if (entry?.type !== 'call') return undefined
  const file = entry.files?.[0]
  if (entry.command || file) return entry.command ?? `Edit ${basename(file ?? '')}`
  return [!isPlain && toolName(entry.tool), entry.subject].filter(Boolean).join(' ')
}
