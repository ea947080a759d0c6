import type { Brief, Instruction } from '../brief/brief.ts'
import { fitInstructions } from '../brief/fit.ts'
import type { Baton } from '../catalog/baton.ts'
import { redact } from '../system/secrets.ts'
import { clip, count, oneLine } from '../system/text.ts'
import { chainOf, type Subject } from './chain.ts'
import { type Handoff, handoffFor } from './handoff.ts'
import type { Link } from './inheritance.ts'
import { quoted, renderHandoff } from './render.ts'

const opening = [
  'This is a handoff from another session. Take it up; do not write it again.',
  "It is history: the person's new instructions, the project's rules and the state of the repository outrank it. Say what you understood, offer the next actions, and wait for the person.",
].join('\n')

const instructionRoom = 12_000

function instructionBlocks(chain: Link[], { original, current, constraints }: Handoff): string[] {
  const placed = [original, current, ...constraints.filter(({ pinned }) => pinned)].map((one) => one?.text)
  const typed = chain
    .flatMap(({ brief }) => brief.instructions)
    .filter(({ kind, text }) => kind !== 'plan' && kind !== 'shell' && !placed.includes(text))
  const block = ({ text, question }: Instruction): string =>
    `${question ? `The agent asked: ${clip(oneLine(question), 200)}\n` : ''}${quoted(text)}`
  const fitted = fitInstructions(typed, instructionRoom, (instruction) => block(instruction).length)
  const cut = typed.length - fitted.filter(({ cut }) => !cut).length
  const notice = `${count(cut, 'instruction')} cut (…) or left out. \`baton brief\` shows all, on the machine that they were typed on.`
  if (typed.length === 0) return []
  return ["The person's other instructions, as typed:", ...fitted.map(block), ...(cut > 0 ? [notice] : [])]
}

export interface Exported {
  handoff: Handoff
  brief: Brief
  /** Markdown that stands without Baton, the session or the machine. */
  body: string
}

export function exportOf(baton: Baton, { instance, brief }: Subject): Exported {
  const handoff = handoffFor(baton, instance, brief)
  const instructions = instructionBlocks(chainOf(baton.store, instance, brief), handoff)
  return { handoff, brief, body: redact(renderHandoff(handoff, instructions)) }
}

export const resumePrompt = (body: string): string => `${opening}\n\n${body}\n`

/** The fence is longer than any run of backticks inside it. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}markdown\n${text}${fence}`
}
