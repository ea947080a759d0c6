import { z } from 'zod'
import type { Store } from '../store/store.ts'
import { sha256 } from '../system/hash.ts'
import { digestOf, documentSchema } from './document.ts'
import type { Decision } from './inheritance.ts'

const amount = z.int().min(0)

/** How things stood at a commit, to tell later what has moved. It is no part of the content. */
const momentSchema = z.object({
  branch: z.string().max(1024).nullable(),
  head: z
    .string()
    .regex(/^[0-9a-f]{7,64}$/)
    .nullable(),
  instructions: amount,
  commands: amount,
  filesChanged: amount,
  seen: z.object({ files: z.record(z.string(), z.string()), refs: z.array(z.string()) }),
  /** The texts of the document that the person typed in the window, and those that Baton had drafted. */
  typed: z.array(z.string()).optional(),
  drafted: z.array(z.string()).optional(),
  /** The texts that Baton had drafted, and the person took out. */
  removed: z.array(z.string()).optional(),
})

export const revisionSchema = z.object({
  revision: z.int().min(1).max(1e9),
  document: documentSchema,
  /** Who committed it; `record` where they committed Baton's draft unchanged. */
  author: z.enum(['agent', 'person', 'record']),
  committedAt: amount.max(8.64e15),
  moment: momentSchema,
})
export type Revision = z.output<typeof revisionSchema>

type Row = Omit<Revision, 'document' | 'moment'> & { document: string; moment: string }

/** The newest, unless a number is given. */
export function findRevision(store: Store, session: string | null, number?: number): Revision | undefined {
  const row = store.get<Row>(
    `SELECT revision, document, author, committed_at AS committedAt, moment FROM handoffs
     WHERE session = ? AND revision = coalesce(?, revision) ORDER BY revision DESC LIMIT 1`,
    session,
    number ?? null,
  )
  return row && { ...row, document: JSON.parse(row.document), moment: JSON.parse(row.moment) }
}

export function addRevision(store: Store, session: string, added: Revision): void {
  const { revision, document, author, committedAt, moment } = added
  store.insert('handoffs', {
    ...{ session, revision, author, committedAt },
    digest: digestOf(document),
    document: JSON.stringify(document),
    moment: JSON.stringify(moment),
  })
}

export function listDecisions(store: Store, session: string | null): Decision[] {
  return store
    .all<Omit<Decision, 'ownWords'> & { ownWords: number }>(
      `SELECT id, kind, text, own_words AS ownWords, decided_at AS at FROM handoff_decisions
       WHERE session = ? ORDER BY rowid`,
      session,
    )
    .map((row) => ({ ...row, ownWords: row.ownWords === 1 }))
}

export function addDecision(store: Store, session: string, { id, kind, text, ownWords, at }: Decision): void {
  store.insert('handoff_decisions', { session, id, kind, text, ownWords: Number(ownWords), decidedAt: at }, 'IGNORE')
}

/** Removes the latest decision that lifted this constraint. */
export function removeUnpin(store: Store, session: string, text: string): void {
  const id = listDecisions(store, session).findLast((one) => one.kind === 'unpin' && one.text === text)?.id
  store.run('DELETE FROM handoff_decisions WHERE session = ? AND id = ?', session, id ?? null)
}

export function deleteHandoffs(store: Store, session: string): void {
  store.run('DELETE FROM handoffs WHERE session = ?', session)
  store.run('DELETE FROM handoff_decisions WHERE session = ?', session)
}

/** The committed handoffs whose content no longer matches its digest. */
export function verifyHandoffs({ store }: { store: Store }): string[] {
  return store
    .all<{ session: string; revision: number; digest: string; document: string }>(
      'SELECT session, revision, digest, document FROM handoffs',
    )
    .filter(({ digest, document }) => sha256(document) !== digest)
    .map(({ session, revision }) => `Revision ${revision} of the handoff of session ${session} is damaged.`)
}
