import type { SessionRecord } from '../record/record.ts'
import type { Store } from '../store/store.ts'
import type { Ancestor } from '../views/ancestor.ts'
import { readArrivedAncestors, readEarlierHandovers } from './reliefs.ts'

/** Each instance once, at its first place in the chain and as it stood last. */
function withoutRepeats(ancestors: Ancestor[]): Ancestor[] {
  return [...new Map(ancestors.map((ancestor) => [ancestor.instance, ancestor])).values()]
}

/** Each holder as it stood when it gave the work up, oldest first. One that had it twice is there twice. */
function readHolders(store: Store, instance: string): Ancestor[] {
  const walked = new Set<number>()
  function before(successor: string, sequence: number): Ancestor[] {
    return [
      ...readArrivedAncestors(store, successor),
      ...readEarlierHandovers(store, successor, sequence).flatMap((relief) => {
        if (walked.has(relief.sequence)) return []
        walked.add(relief.sequence)
        return [
          ...(relief.state === 'approved' ? before(relief.predecessor, relief.sequence) : []),
          ...relief.ancestors,
        ]
      }),
    ]
  }
  return before(instance, Number.MAX_SAFE_INTEGER)
}

/** All who held this instance's work before, here or on another machine, itself included. The root is first. */
export const listEarlierHolders = (store: Store, instance: string): Ancestor[] =>
  withoutRepeats(readHolders(store, instance))

/** The same, without itself. */
export const listAncestors = (store: Store, instance: string): Ancestor[] =>
  listEarlierHolders(store, instance).filter((one) => one.instance !== instance)

export const lastRefOf = ({ brief, said = [] }: Ancestor): number =>
  [...brief.instructions, ...said].reduce((last, { ref }) => Math.max(last, Number(ref) || 0), 0)

/** The last ref of the turns that this instance's session has from the session of which it is a copy. Else 0. */
export const findSharedRef = (store: Store, instance: string): number =>
  readHolders(store, instance).find(({ copy }) => copy?.instance === instance)?.copy?.upTo ?? 0

type Words = Pick<SessionRecord, 'instructions'> & Partial<Pick<SessionRecord, 'unsure' | 'said'>>

/** Without the turns that the session shares with its predecessor's, which the chain has from the predecessor. */
export function withoutShared<Some extends Words>(words: Some, sharedRef: number): Some {
  if (sharedRef === 0) return words
  const own = <Item extends { ref: string }>(items?: Item[]): Item[] | undefined =>
    items?.filter(({ ref }) => !(Number(ref) <= sharedRef))
  const { instructions, unsure, said } = words
  return { ...words, instructions: own(instructions), unsure: own(unsure), ...(said && { said: own(said) }) }
}

function between(whole: Ancestor, after: number, upTo: number): Ancestor {
  const within = <Item extends { ref: string }>(items: Item[] = []): Item[] =>
    items.filter(({ ref }) => (Number(ref) || 0) > after && (Number(ref) || 0) <= upTo)
  const { brief, said } = whole
  return {
    ...whole,
    brief: { ...brief, instructions: within(brief.instructions), unsure: within(brief.unsure) },
    said: within(said),
    // An instance's work is told once, at the last time that it held it.
    ...(Number.isFinite(upTo) && { work: undefined, saidLeftOut: 0 }),
  }
}

/**
 * The chain in the order of time, ending with `own`. An instance that got its work back has a link for each time that
 * it held it, with what was said then. Otherwise its first request would come after its successor's.
 */
export function listLinks(store: Store, own: Ancestor): Ancestor[] {
  const all = [...readHolders(store, own.instance), own]
  // A copy's record has its predecessor's work too.
  const isInCopy = ({ copy }: Ancestor): boolean =>
    all.some(({ instance, work }) => instance === copy?.instance && work?.files.length)
  const holders = all.map((one) => (isInCopy(one) ? { ...one, work: undefined } : one))
  return holders.flatMap((holder, index) => {
    const same = holders.filter(({ instance }) => instance === holder.instance)
    if (same.length === 1) return holder
    const earlier = same.slice(0, same.indexOf(holder))
    const after = Math.max(-1, ...earlier.map(lastRefOf))
    const latest = same.at(-1) as Ancestor
    const link = between(latest, after, holder === latest ? Number.POSITIVE_INFINITY : lastRefOf(holder))
    const isEmpty = link.brief.instructions.length + (link.said?.length ?? 0) === 0
    return isEmpty && earlier.length > 0 && index < holders.length - 1 ? [] : link
  })
}
