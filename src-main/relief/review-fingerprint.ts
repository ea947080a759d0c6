import type { Instruction } from '../record/record.ts'
import { Refusal } from '../system/errors.ts'
import { clip, oneLine } from '../system/text.ts'
import type { Shown } from '../team/relief-types.ts'

function changesSince(then: Shown, now: Shown, instructions: Instruction[]): string[] {
  const added = now.claims.filter((target) => !then.claims.includes(target))
  const dropped = then.claims.filter((target) => !now.claims.includes(target))
  const typed = instructions
    .slice(Number.parseInt(then.instructions, 10))
    .map(({ text }) => `"${clip(oneLine(text), 200)}"`)
  return [
    added.length > 0 && `It now also claims ${added.join(', ')}.`,
    dropped.length > 0 && `It no longer claims ${dropped.join(', ')}.`,
    then.handoff !== now.handoff && 'Its handoff, objective or constraints changed.',
    then.instructions !== now.instructions &&
      (typed.length > 0 ? `It has new instructions: ${typed.join(', ')}.` : 'Its instructions changed.'),
    then.successor !== now.successor && `The successor is now ${now.successor}, not ${then.successor}.`,
  ].filter((change) => typeof change === 'string')
}

/** A refusal whose message says what changed. Once the person has read it, they have seen `shown`. */
export class Changed extends Refusal {
  readonly shown: Shown

  constructor(changes: string[], shown: Shown) {
    super(
      'changed',
      `Nothing was approved: the predecessor changed since you looked. ${changes.join(' ')} Review it and approve again.`,
    )
    this.shown = shown
  }
}

/** An approval covers only what the person was shown. */
export function refuseChanges(then: Shown, now: Shown, instructions: Instruction[]): void {
  const changes = changesSince(then, now, instructions)
  if (changes.length > 0) throw new Changed(changes, now)
}
