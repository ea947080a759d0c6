import type { Instruction } from '../record/record.ts'
import { isPlainProhibition } from './prohibitions.ts'
import type { Passage, Want } from './select.ts'
import { TypedText } from './shorten.ts'

/** One of the person's instructions, as a selection takes it. */
export interface InstructionPassage extends Passage {
  instruction: Instruction
  typed: TypedText
}

/** `frame` is given unbroken stretches of the text, with undefined for each gap. */
export function instructionPassage(
  instruction: Instruction,
  headings: string[],
  frame: (pieces: (string | undefined)[]) => string,
): InstructionPassage {
  const typed = new TypedText(instruction.text)
  return {
    instruction,
    typed,
    headings,
    length: instruction.text.length,
    render: (length) => frame(typed.within(length)),
  }
}

export const isRequest = ({ kind }: Instruction): boolean => kind === 'prompt' || kind === 'goal'

const lengthOf = (sentences: string[]): number => sentences.reduce((total, { length }) => total + length + 1, 0)
const prohibitionsOf = ({ instruction: { kind }, typed }: InstructionPassage): string[] =>
  kind === 'shell' || kind === 'plan' ? [] : typed.prohibitions

/**
 * Asks for the first `length` characters of a request, plus up to as many again for the prohibitions in the rest of it.
 */
export function wantRequest(passage: InstructionPassage | undefined, length: number): Want[] {
  return passage ? [[passage, length + Math.min(length, lengthOf(prohibitionsOf(passage)))]] : []
}

/**
 * Asks for each prohibition once: unambiguous ones first, and of those the latest. A short instruction is kept whole,
 * for context.
 */
export function* wantProhibitions(passages: InstructionPassage[], longest: number): Generator<Want> {
  const seen = new Set<string>()
  for (const counts of [isPlainProhibition, Boolean]) {
    for (const passage of passages.toReversed()) {
      const rules = prohibitionsOf(passage)
      if (!rules.some((rule) => !seen.has(rule) && counts(rule))) continue
      for (const rule of rules) seen.add(rule)
      yield [passage, Math.min(longest, passage.length <= 160 ? passage.length : lengthOf([...new Set(rules)]))]
    }
  }
}
