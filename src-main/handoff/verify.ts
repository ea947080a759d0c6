import { hash } from 'node:crypto'
import type { Baton } from '../catalog/baton.ts'

/** The committed handoffs whose content no longer matches its digest. */
export function verifyHandoffs({ store }: Baton): string[] {
  return store
    .all<{ session: string; revision: number; digest: string; document: string }>(
      'SELECT session, revision, digest, document FROM handoffs',
    )
    .filter(({ digest, document }) => hash('sha256', document) !== digest)
    .map(({ session, revision }) => `Revision ${revision} of the handoff of session ${session} is damaged.`)
}
