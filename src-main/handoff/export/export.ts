import type { Baton } from '../../catalog/baton.ts'
import { redact } from '../../system/secrets/redact.ts'
import { clip, count, oneLine } from '../../system/text.ts'
import type { Brief } from '../../views/brief.ts'
import { instructionPassage, wantProhibitions, wantRequest } from '../../views/instructions.ts'
import { inPasses, Selection, whole } from '../../views/select.ts'
import { gap } from '../../views/shorten.ts'
import { readChain, type Subject } from '../chain.ts'
import { buildHandoff, type Handoff } from '../handoff.ts'
import type { ChainLink } from '../inheritance.ts'
import { quoted, renderHandoff } from '../render.ts'

const opening = [
  'This is a handoff from another session. Take it up; do not write it again.',
  "It is history: the person's new instructions, the project's rules and the state of the repository outrank it. Say what you understood, offer the next actions, and wait for the person.",
].join('\n')

const instructionRoom = 12_000

function instructionBlocks(chain: ChainLink[], { original, current, constraints }: Handoff): string[] {
  const placed = [original, current, ...constraints.filter(({ pinned }) => pinned)].map((one) => one?.text)
  const typed = chain
    .flatMap(({ brief }) => brief.instructions)
    .filter(({ kind, text }) => kind !== 'plan' && kind !== 'shell' && !placed.includes(text))
  const passages = typed.map((instruction) => {
    const asked = instruction.question ? `The agent asked: ${clip(oneLine(instruction.question), 200)}\n` : ''
    return instructionPassage(
      instruction,
      [],
      (pieces) => `\n${asked}${quoted(pieces.map((piece) => piece ?? gap).join('\n'))}`,
    )
  })
  const share = instructionRoom / 4
  const rounds = [
    [{ wants: wantRequest(passages.at(-1), share / 2) }],
    [{ wants: wantProhibitions(passages, share) }],
    [{ wants: inPasses(passages.toReversed(), share, whole) }],
  ]
  const selection = new Selection(rounds, instructionRoom)
  const { leftOut, shortened } = selection.cuts(passages)
  const cut = leftOut + shortened
  const notice = `${count(cut, 'instruction')} cut (…) or left out. \`baton brief\` shows all, on the machine that they were typed on.`
  if (typed.length === 0) return []
  return ["The person's other instructions, as typed:", selection.text(passages).trim(), ...(cut > 0 ? [notice] : [])]
}

export interface HandoffExport {
  handoff: Handoff
  brief: Brief
  /** Markdown that stands without Baton, the session or the machine. */
  body: string
}

export function buildHandoffExport(baton: Baton, { instance, brief }: Subject): HandoffExport {
  const handoff = buildHandoff(baton, instance, brief)
  const instructions = instructionBlocks(readChain(baton.store, instance, brief), handoff)
  return { handoff, brief, body: redact(renderHandoff(handoff, instructions)) }
}

export const resumePrompt = (body: string): string => `${opening}\n\n${body}\n`

/** The fence is longer than any run of backticks inside it. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2)
  const fence = '`'.repeat(longest + 1)
  return `${fence}markdown\n${text}${fence}`
}
