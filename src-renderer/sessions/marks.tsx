import { Ban, Check, CircleHelp, type LucideIcon, X } from 'lucide-react'
import type { SessionStatus } from '../../src-main/catalog/session.ts'
import type { Instruction, Outcome, Unsure } from '../../src-main/record/record.ts'
import type { Marker, Tone } from '../kit/index.ts'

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

/** Marks the phrase or, in a text that lacks it, each of `words`. A text without any comes back as it is. */
export function markerFor(phrase: string, words: string[] = []): Marker {
  if (phrase === '') return String
  const source = (text: string): string => text.split(/\s+/).map(RegExp.escape).join('\\s+')
  const whole = new RegExp(`(${source(phrase)})`, 'i')
  const longestFirst = words.toSorted((a, b) => b.length - a.length).map(source)
  const any = words.length > 0 ? new RegExp(`(?<![a-z\\d])(${longestFirst.join('|')})`, 'i') : whole
  return (text) => {
    const parts = text.split(whole.test(text) ? whole : any)
    // biome-ignore lint/suspicious/noArrayIndexKey: parts of a text never move
    return parts.length === 1 ? text : parts.map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))
  }
}
