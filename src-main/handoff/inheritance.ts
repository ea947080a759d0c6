import { z } from 'zod'
import { pictureOnly } from '../agents/authorship.ts'
import type { Instruction } from '../record/record.ts'
import { clip, oneLine } from '../system/text.ts'
import type { Ancestor } from '../views/ancestor.ts'
import type { HandoffDocument } from './document.ts'

/** A decision of the person's. `ownWords` is false if they only agreed to an agent's text. */
export const decisionSchema = z.object({
  id: z.string().min(1).max(64),
  kind: z.enum(['original', 'current', 'decline', 'pin', 'unpin']),
  text: z.string(),
  ownWords: z.boolean(),
  at: z.int().min(0).max(8.64e15),
})
export type Decision = z.output<typeof decisionSchema>

/** One session of a chain. */
export interface ChainLink {
  /** The session's instance, else the start of the session's id. */
  label: string
  brief: Ancestor['brief']
  document: HandoffDocument | undefined
  /** The texts in that document that the person typed. */
  typed: string[]
  decisions: Decision[]
}

export interface Objective {
  text: string
  /** Whether the person typed it. */
  ownWords: boolean
  /** When the person corrected, changed or confirmed it; null for the root's first request. */
  decidedAt: number | null
}

export interface Constraint {
  text: string
  ownWords: boolean
  /** Pinned by the person, rather than written in a handoff. */
  pinned: boolean
  from: string
}

export interface Inheritance {
  /** Null if nobody in the chain typed a request. */
  original: Objective | null
  current: Objective | null
  /** An objective that a handoff proposes. It takes effect only when the person confirms it. */
  proposed: { text: string; from: string } | null
  constraints: Constraint[]
}

export const sameWords = (a: string, b: string): boolean => oneLine(a) === oneLine(b)

/** An agent's draft carries only the start of a long objective. */
function repeats(written: string, objective: string): boolean {
  const start = oneLine(written)
  return (
    sameWords(start, objective) || (start.endsWith('…') && oneLine(objective).startsWith(start.slice(0, -1).trim()))
  )
}

/** A bare slash command, such as `/init`, is the request only where nothing else was typed. */
function firstRequest({ instructions }: Ancestor['brief']): Instruction | undefined {
  const requests = instructions.filter(
    ({ kind, text }) => (kind === 'prompt' || kind === 'goal') && text.trim() && text !== pictureOnly,
  )
  return requests.find(({ text }) => !/^\/[\w:-]+$/.test(text.trim())) ?? requests[0]
}

/** All that the person typed along the chain. A plan is only approved by them. */
export function listPersonsWords(chain: ChainLink[]): string[] {
  return chain.flatMap(({ brief, decisions }) =>
    [...brief.instructions.filter(({ kind }) => kind !== 'plan'), ...decisions.filter(({ ownWords }) => ownWords)].map(
      ({ text }) => text,
    ),
  )
}

/** Constraints accumulate along a chain. A later handoff that omits one does not lift it: only the person can. */
function constraintsOf(chain: ChainLink[]): Constraint[] {
  const constraints = new Map<string, Constraint>()
  for (const { label: from, document, decisions } of chain) {
    for (const text of document?.constraints ?? []) {
      if (!constraints.has(oneLine(text)))
        constraints.set(oneLine(text), { text, ownWords: false, pinned: false, from })
    }
    for (const { kind, text, ownWords } of decisions) {
      if (kind === 'pin') constraints.set(oneLine(text), { text, ownWords, pinned: true, from })
      if (kind === 'unpin') constraints.delete(oneLine(text))
    }
  }
  return [...constraints.values()].sort((a, b) => Number(b.pinned) - Number(a.pinned))
}

/** `chain` is root first. No handoff's text changes an objective: only the person's decisions do. */
export function inherit(chain: ChainLink[]): Inheritance {
  const request = chain.map(({ brief }) => firstRequest(brief)).find(Boolean)
  const decisions = chain.flatMap((link) => link.decisions).filter(({ kind }) => kind !== 'pin' && kind !== 'unpin')
  const decided = (kind: Decision['kind']): Objective | undefined => {
    const decision = decisions.findLast((one) => one.kind === kind)
    return decision && { text: decision.text, ownWords: decision.ownWords, decidedAt: decision.at }
  }
  const original = decided('original') ?? (request ? { text: request.text, ownWords: true, decidedAt: null } : null)

  const newest = chain.findLast(({ document }) => document)
  const text = newest?.document?.objective ?? ''
  const settled = [...(request ? [request] : []), ...decisions].some((known) => repeats(text, known.text))
  return {
    original,
    current: decided('current') ?? original,
    proposed: newest && text !== '' && !settled ? { text, from: newest.label } : null,
    constraints: constraintsOf(chain),
  }
}

/** The root and the two newest, with no count of those between. */
export function findLineage(chain: ChainLink[]): string {
  const labels = chain.map(({ label }) => label)
  const last = `this session ${labels.pop()}`
  const [root, ...between] = labels
  if (!root) return last
  return [`root ${root}`, ...(between.length > 1 ? ['…'] : []), ...between.slice(-1), last].join(' → ')
}

/** The work keeps the name that it began with. */
export function suggestName([first]: ChainLink[]): string {
  if (!first) return ''
  return oneLine(first.brief.title ?? '') || clip(oneLine(firstRequest(first.brief)?.text ?? first.label), 40)
}
