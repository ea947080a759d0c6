import type { Instruction } from '../record/record.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { redact } from '../system/secrets/redact.ts'
import { oneLine } from '../system/text.ts'
import { shortId } from '../team/ids.ts'
import { ensureHandoffSession, readChain, type Subject } from './chain.ts'
import { type ChainLink, type Decision, type Inheritance, inherit, listPersonsWords, sameWords } from './inheritance.ts'
import { addDecision } from './revisions.ts'

export interface Pinnable extends Pick<Instruction, 'text' | 'kind'> {
  from: string
  pinned: boolean
}

/** Text that the person supplies counts as their own words, unless it only repeats a plan or a handoff. */
function isOwnWords(chain: ChainLink[], text: string): boolean {
  if (listPersonsWords(chain).some((typed) => oneLine(typed).includes(oneLine(text)))) return true
  return !chain
    .flatMap(({ brief, document, decisions }) => [
      ...[...brief.instructions, ...decisions].map((said) => said.text),
      ...(document ? [document.objective, ...document.constraints] : []),
    ])
    .some((written) => sameWords(written, text))
}

function refuseIfUnknown(kind: Decision['kind'], text: string, { constraints }: Inheritance): void {
  if (kind === 'unpin' && !constraints.some((constraint) => sameWords(constraint.text, text))) {
    throw new Refusal('no-constraint', 'No constraint has those words. `baton handoff show` lists them.')
  }
}

/** Records what the person settled, in order, and returns what the session's successors now inherit. */
export function decide(store: Store, subject: Subject, decisions: Pick<Decision, 'kind' | 'text'>[]): Inheritance {
  const chain = (): ChainLink[] => readChain(store, subject.instance, subject.brief)
  return store.write(() => {
    for (const { kind, text: given } of decisions) {
      const text = redact(given)
      refuseIfUnknown(kind, text, inherit(chain()))
      const ownWords = kind !== 'decline' && kind !== 'unpin' && isOwnWords(chain(), text)
      const decision = { id: shortId(16), kind, text, ownWords, at: store.machine.now() }
      addDecision(store, ensureHandoffSession(store, subject), decision)
    }
    return inherit(chain())
  })
}

/** `shown` is the proposal that the person saw. If the proposal has changed since, their answer is refused. */
export function answerProposal(store: Store, subject: Subject, confirm: boolean, shown?: string): Inheritance {
  return store.write(() => {
    const { proposed } = inherit(readChain(store, subject.instance, subject.brief))
    if (!proposed) throw new Refusal('no-proposal', 'No handoff proposes a new objective.')
    if (shown !== undefined && !sameWords(shown, proposed.text)) {
      throw new Refusal('changed', `The proposal has changed. It now reads: ${oneLine(proposed.text)}`)
    }
    return decide(store, subject, [{ kind: confirm ? 'current' : 'decline', text: proposed.text }])
  })
}

/** Every instruction along the chain, once, the newest first. */
export function listPinnable(store: Store, { instance, brief }: Subject): Pinnable[] {
  const chain = readChain(store, instance, brief)
  const pins = new Set(inherit(chain).constraints.flatMap(({ text, pinned }) => (pinned ? [oneLine(text)] : [])))
  const all = chain.flatMap(({ label: from, brief }) =>
    brief.instructions.map(({ text, kind }) => ({ text, kind, from, pinned: pins.has(oneLine(text)) })),
  )
  return [...new Map(all.map((one) => [one.text, one])).values()].filter(({ text }) => text.trim()).reverse()
}
