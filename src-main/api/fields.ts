import { z } from 'zod'
import { UsageError } from '../system/errors.ts'
import type { Call } from './operation.ts'

export const sessionField = z
  .string()
  .min(1)
  .optional()
  .describe("A session's id, a unique start of it, or its transcript's path. An agent's own by default")

export const yesField = z.boolean().default(false).describe('Go ahead without asking')

/** The session that was named, else the calling agent's own. */
export function namedSession(session: string | undefined, { caller }: Call): string {
  const name = session ?? (caller.kind === 'agent' ? caller.session : undefined)
  if (name === undefined) throw new UsageError('Name a session. `baton sessions` lists them.')
  return name
}
