import type { Instruction } from '../brief/brief.ts'
import { type Fitted, fitInstructions } from '../brief/fit.ts'
import type { Handoff } from '../handoff/handoff.ts'
import type { Constraint, Objective } from '../handoff/inheritance.ts'
import { redact } from '../system/secrets.ts'
import { clip, count, oneLine, printable } from '../system/text.ts'
import type { Ancestor } from '../team/ancestors.ts'

/** Rule 4: text that is not the person's cannot open the tags that mark theirs. */
export const notTheirs = (text: string): string =>
  printable(redact(text)).replace(/<(?=\s*\/?\s*(person|baton-packet))/gi, '‹')

const theirs = (text: string): string => `<person>${printable(redact(text))}</person>`

function worded({ text, ownWords }: Objective | Constraint, length: number): string {
  const shown = clip(text, length)
  return ownWords ? theirs(shown) : `(an agent's words, which the person accepted) ${notTheirs(oneLine(shown))}`
}

function objectiveLines(
  { original, current, proposed, constraints }: Handoff,
  first: string | undefined,
  length: number,
): string[] {
  const objective = (label: string, one: Objective | null): string => {
    if (!one) return `${label}: unknown.`
    return `${label}: ${one.text === first ? "the person's first request, below." : worded(one, length)}`
  }
  const changed = current?.text !== original?.text
  return [
    objective(changed ? 'Original objective' : 'Objective', original),
    ...(changed ? [objective('Current objective', current)] : []),
    ...constraints.filter(({ pinned }) => pinned).map((one) => `Pinned constraint: ${worded(one, length)}`),
    ...(proposed
      ? [
          notTheirs(
            `Proposed by ${proposed.from}, not confirmed: ${clip(oneLine(proposed.text), Math.min(length, 400))}`,
          ),
        ]
      : []),
  ]
}

/** The objectives and the pinned constraints. The longest are shortened first. */
export function objectivesText(handoff: Handoff, chain: Ancestor[], room: number): string {
  const first = chain.flatMap(({ brief }) => brief.instructions)[0]?.text
  const whole = objectiveLines(handoff, first, Number.POSITIVE_INFINITY).join('\n')
  if (whole.length <= room) return whole
  const notice = '\n(Cut where … stands. The uncut packet has all of them.)'
  let lines: string[] = []
  for (let length = room; length >= 40; length = Math.floor(length * 0.8)) {
    lines = objectiveLines(handoff, first, length)
    if (lines.join('\n').length + notice.length <= room) return lines.join('\n') + notice
  }
  while (lines.join('\n').length + notice.length + 2 > room && lines.length > 0) lines.pop()
  return `${lines.join('\n')}\n…${notice}`
}

type Said = Instruction & { to: Ancestor }

function instructionText({ kind, text, question }: Said): string {
  if (kind === 'plan') return `A plan that the agent wrote and the person approved: ${notTheirs(text)}`
  if (question) return `Asked "${notTheirs(clip(oneLine(question), 160))}": ${theirs(text)}`
  const label = {
    prompt: '',
    answer: 'An answer: ',
    feedback: 'Feedback on a step: ',
    shell: 'Ran in the shell: ',
    goal: 'Goal: ',
  }
  return label[kind] + theirs(text)
}

function listed(fitted: Fitted<Said>[], total: number): string {
  const lines = fitted.flatMap((said, index) => {
    const heading = said.to === fitted[index - 1]?.to ? [] : [`To ${said.to.instance}:`]
    return [...heading, instructionText(said)]
  })
  const [left, shortened] = [total - fitted.length, fitted.filter(({ cut }) => cut).length]
  const cut = `(Cut: ${count(left, 'instruction')} left out, and ${shortened} shortened where … stands. The uncut packet has them all.)`
  return [...lines, ...(left + shortened > 0 ? [cut] : [])].join('\n')
}

/** Everything that the person said along the chain, oldest first, as far as it fits. */
export function instructionsText(chain: Ancestor[], room: number): string {
  const all = chain.flatMap((to) => to.brief.instructions.map((instruction) => ({ ...instruction, to })))
  if (all.length === 0) return 'Nothing is on record.'
  // The headings depend on what is chosen, so the choice is made again with as much less room as they took.
  for (let less = 0; ; ) {
    const fitted = fitInstructions(all, room - less, (said) => instructionText(said).length + 1)
    const text = listed(fitted, all.length)
    if (text.length <= room || fitted.length === 0) return text
    less += text.length - room + 1
  }
}
