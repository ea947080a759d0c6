import { Ban, Check, CircleHelp, type LucideIcon, X } from 'lucide-react'
import { Fragment, type ReactNode } from 'react'
import type { SessionStatus } from '../../src-main/catalog/session.ts'
import type { Instruction, Outcome, Unsure } from '../../src-main/record/record.ts'
import type { Tone } from '../kit/index.ts'
import { type MarkdownTable, splitTables } from './tables.ts'

export const statuses: Record<SessionStatus, { label: string; tone: Tone; hollow?: boolean }> = {
  live: { label: 'Live', tone: 'good' },
  idle: { label: 'Idle', tone: 'good', hollow: true },
  'rate-limited': { label: 'Usage limit', tone: 'warn' },
  killed: { label: 'Killed', tone: 'bad', hollow: true },
  ended: { label: 'Ended', tone: 'neutral', hollow: true },
}

export const outcomes: Record<Outcome, { label: string; tone: Tone; icon: LucideIcon }> = {
  passed: { label: 'Passed', tone: 'good', icon: Check },
  failed: { label: 'Failed', tone: 'bad', icon: X },
  rejected: { label: 'Rejected', tone: 'warn', icon: Ban },
  unknown: { label: 'Unknown', tone: 'neutral', icon: CircleHelp },
}

export const instructionKinds: Record<Instruction['kind'], string | null> = {
  prompt: null,
  feedback: 'Feedback',
  answer: 'Answer',
  shell: 'Shell',
  goal: 'Goal',
  plan: 'Approved plan',
}

export const unsureSenders: Record<Unsure['source'], string> = {
  channel: 'Chat channel',
  timer: 'Timer',
  thread: 'Another thread',
  agent: 'Another agent',
  markup: "An app's markup",
  json: "A program's JSON",
}

/** Odd parts of a split are what the pattern's group matched. */
const around = (
  text: string,
  pattern: RegExp,
  plain: (part: string) => ReactNode,
  match: (part: string) => ReactNode,
): ReactNode =>
  // biome-ignore lint/suspicious/noArrayIndexKey: parts of a text never move
  text.split(pattern).map((part, index) => <span key={index}>{index % 2 ? match(part) : plain(part)}</span>)

/** Marks the phrase or, in a text that lacks it, each of its words. */
export function highlighted(text: string, phrase: string): ReactNode {
  if (phrase === '') return text
  const words = phrase.split(/\s+/).map((word) => `(?<![a-z\\d])${RegExp.escape(word)}`)
  const sought = text.toLowerCase().includes(phrase.toLowerCase()) ? RegExp.escape(phrase) : words.join('|')
  return around(text, new RegExp(`(${sought})`, 'i'), String, (part) => <mark>{part}</mark>)
}

/** An agent's code, emphasis and tables, and no more of Markdown: no link, image or HTML ever comes alive. */
export function formatted(text: string, phrase = ''): ReactNode {
  const marked = (part: string): ReactNode => highlighted(part, phrase)
  const bold = (part: string): ReactNode =>
    around(part, /\*\*([^*\n]+)\*\*/, marked, (words) => <strong>{marked(words)}</strong>)
  const inline = (part: string): ReactNode => around(part, /`([^`\n]+)`/, bold, (code) => <code>{marked(code)}</code>)
  const tables = (part: string): ReactNode =>
    splitTables(part).map((piece, index) => (
      // biome-ignore lint/suspicious/noArrayIndexKey: parts of a text never move
      <Fragment key={index}>
        {typeof piece === 'string' ? inline(piece) : <TextTable table={piece} format={inline} />}
      </Fragment>
    ))
  return around(text, /^```[^\n`]*\n(.*?)\n```$\n?/ms, tables, (code) => <code className="block">{marked(code)}</code>)
}

function TextTable({ table, format }: { table: MarkdownTable; format(cell: string): ReactNode }): ReactNode {
  const row = (Cell: 'th' | 'td', cells: string[], key = 0): ReactNode => (
    <tr key={key}>
      {table.alignments.map((textAlign, column) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: columns never move
        <Cell key={column} style={{ textAlign }}>
          {format(cells[column] ?? '')}
        </Cell>
      ))}
    </tr>
  )
  return (
    <table>
      <thead>{row('th', table.head)}</thead>
      <tbody>{table.rows.map((cells, index) => row('td', cells, index))}</tbody>
    </table>
  )
}
