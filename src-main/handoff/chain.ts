import { hash } from 'node:crypto'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { findSharedRef, listLinks, withoutShared } from '../team/ancestors.ts'
import type { Instance } from '../team/instances.ts'
import { ensureSession, findKnownSession } from '../team/sessions.ts'
import type { Ancestor } from '../views/ancestor.ts'
import type { Brief } from '../views/brief.ts'
import { type ChainLink, inherit } from './inheritance.ts'
import { findRevision, listDecisions } from './revisions.ts'

/** The session whose handoff is meant. */
export interface Subject {
  /** Undefined if it never joined. */
  instance: Instance | undefined
  /** A handoff is stored redacted, so its citations are matched with the redacted brief, not with the record. */
  brief: Brief
}

/** Baton's id for the session, made if it has none yet. */
export function ensureHandoffSession(store: Store, { instance, brief }: Subject): string {
  if (instance && !instance.session) throw new Refusal('not-started', `${instance.id} has not started yet.`)
  return instance?.session ?? ensureSession(store, { agent: brief.agent, id: brief.id, cwd: brief.cwd, file: null }).id
}

/** Baton's id, under which a session's handoffs are kept. Null if Baton has stored nothing about it. */
export function findHandoffSession(
  store: Store,
  instance: Instance | undefined,
  brief: Ancestor['brief'],
): string | null {
  return instance?.session ?? findKnownSession(store, brief.id)?.id ?? null
}

/** The root first, and this session last. */
export function readChain(store: Store, instance: Instance | undefined, brief: Ancestor['brief']): ChainLink[] {
  const own = {
    instance: instance?.id ?? brief.id.slice(0, 8),
    session: findHandoffSession(store, instance, brief) ?? '',
    brief: instance ? withoutShared(brief, findSharedRef(store, instance.id)) : brief,
  }
  const links = instance ? listLinks(store, own) : [own]
  return links.map(({ instance: label, session, brief }, index) => {
    const [first, last] = [
      links.findIndex((one) => one.session === session),
      links.findLastIndex((one) => one.session === session),
    ]
    const revision = index === last ? findRevision(store, session) : undefined
    // If a session held the work twice, its earlier decisions must be ordered before those of the sessions in between.
    const meanwhile = links
      .slice(first + 1, last)
      .flatMap((one) => (one.session === session ? [] : listDecisions(store, one.session)))
    const returnedAt = Math.max(0, ...meanwhile.map(({ at }) => at))
    const decisions = listDecisions(store, session).filter(({ at }) => index === (at < returnedAt ? first : last))
    return { label, brief, document: revision?.document, typed: revision?.moment.typed ?? [], decisions }
  })
}

/** Changes with the committed handoff, the objectives or the constraints. It reads only the store. */
export function readHandoffStamp(store: Store, instance: Instance | undefined, brief: Ancestor['brief']): string {
  const chain = readChain(store, instance, brief)
  return hash('sha256', JSON.stringify([chain.at(-1)?.document, inherit(chain)])).slice(0, 16)
}
