import { z } from 'zod'
import type { Store } from '../store/store.ts'
import { redact } from '../system/secrets/redact.ts'
import { listAncestors } from '../team/ancestors.ts'
import { findSessionInstance } from '../team/instances.ts'
import { digestOf, redacted } from './document.ts'
import { decisionSchema } from './inheritance.ts'
import { addDecision, addRevision, findRevision, listDecisions, revisionSchema } from './revisions.ts'

const part = z.object({ head: revisionSchema.nullable(), decisions: z.array(decisionSchema).max(10_000) })
type Part = z.output<typeof part>

/** A session's newest handoff and the person's decisions, with those of its ancestors, as a checkpoint keeps them. */
export const travellingHandoffSchema = part.extend({
  version: z.literal(1),
  ancestors: z.array(part.extend({ session: z.string().regex(/^[\w-]{1,128}$/) })),
})
export type TravellingHandoff = z.output<typeof travellingHandoffSchema>

const partOf = (store: Store, session: string): Part => ({
  head: findRevision(store, session) ?? null,
  decisions: listDecisions(store, session),
})

const holdsAnything = ({ head, decisions }: Part): boolean => head !== null || decisions.length > 0

/** `session` is Baton's id. Null where nothing was committed or decided along its chain. */
export function describeHandoff(store: Store, session: string): TravellingHandoff | null {
  const instance = findSessionInstance(store, session)
  const ancestors = (instance ? listAncestors(store, instance.id) : [])
    .map((ancestor) => ({ session: ancestor.session, ...partOf(store, ancestor.session) }))
    .filter(holdsAnything)
  const own = partOf(store, session)
  return holdsAnything(own) || ancestors.length > 0 ? { version: 1, ...own, ancestors } : null
}

function receivePart(store: Store, session: string, { head, decisions }: Part): void {
  for (const decision of decisions) addDecision(store, session, { ...decision, text: redact(decision.text) })
  if (!head) return
  const [ours, document] = [findRevision(store, session), redacted(head.document)]
  if (ours && (ours.committedAt > head.committedAt || digestOf(ours.document) === digestOf(document))) return
  addRevision(store, session, { ...head, document, revision: Math.max(head.revision, (ours?.revision ?? 0) + 1) })
}

/**
 * Stores a handoff that arrived. It only adds, so repeating it is harmless. `session` is Baton's id on this machine.
 */
export function receiveHandoff(store: Store, session: string, handoff: TravellingHandoff | null): void {
  if (!handoff) return
  store.write(() => {
    for (const ancestor of handoff.ancestors) receivePart(store, ancestor.session, ancestor)
    receivePart(store, session, handoff)
  })
}
