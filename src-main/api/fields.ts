import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import type { Instance } from '../team/instances.ts'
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

export const asField = z.string().min(1).optional().describe("The instance that acts. An agent's own by default")

/** An instance by its id, or by its session. `join`: a session that never joined becomes a member of its own. */
export async function namedInstance(baton: Baton, name: string, call: Call, join = false): Promise<Instance> {
  const { resolveInstance } = await import('../relief/resolve.ts')
  const { caller, cwd } = call
  const own = caller.kind === 'agent' && caller.session === name ? caller.agent : undefined
  return resolveInstance(baton, name, { cwd, join, own })
}

/** The instance that `--as` names, else the calling agent's own. */
export async function actingInstance(
  baton: Baton,
  as: string | undefined,
  call: Call,
  join = false,
): Promise<Instance> {
  const name = as ?? (call.caller.kind === 'agent' ? call.caller.session : undefined)
  if (name === undefined) throw new UsageError('Say who acts, with --as INSTANCE. `baton status` lists them.')
  return namedInstance(baton, name, call, join)
}

/** Refuses an agent that names another instance where only a person may. */
export async function refuseOthers(baton: Baton, instance: Instance, { caller }: Call, what: string): Promise<void> {
  if (caller.kind === 'person' || !caller.session) return
  const own = (await import('../team/instances.ts')).instanceOfSession(baton.store, caller.session)
  if (own?.id !== instance.id) throw new Refusal('person-only', `Only ${instance.id} itself, or a person, may ${what}.`)
}
