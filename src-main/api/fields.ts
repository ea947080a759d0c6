import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { findSessionInstance, type Instance } from '../team/instances.ts'
import type { Call } from './define-operation.ts'

export const sessionField = z
  .string()
  .min(1)
  .optional()
  .describe("A session's id, a unique start of it, or its transcript's path. An agent's own by default")

export const yesField = z.boolean().default(false).describe('Go ahead without asking')

/** What import, sync and restore take alike. */
export const installFields = {
  fetch: z.boolean().default(false).describe('Run git fetch if the work rests on a commit that the folder lacks'),
  withSettings: z
    .boolean()
    .default(false)
    .describe("Write the project's agent settings and hooks too, which can run commands"),
  dryRun: z.boolean().default(false).describe('Show what would change, and change nothing'),
  fingerprint: z
    .string()
    .min(1)
    .optional()
    .describe('Go ahead only if the plan is still the one that a dry run gave this for'),
  yes: yesField,
}

export const reliefField = z.string().min(1).describe("The relief's id")
export const launchField = z.boolean().default(true).describe('Open a terminal and start it')
export const setField = z
  .array(z.string())
  .optional()
  .describe('A launch setting as KEY=VALUE, such as permissionMode=plan. KEY= clears it')
export const instanceField = z.string().min(1).describe('An instance, such as coder#eyq5')

/** The session that was named, else the calling agent's own. */
export function namedSession(session: string | undefined, { caller }: Call): string {
  const name = session ?? (caller.kind === 'agent' ? caller.session : undefined)
  if (name === undefined) throw new UsageError('Name a session. `baton sessions` lists them.')
  return name
}

export const asField = z.string().min(1).optional().describe("The instance that acts. An agent's own by default")

/** An instance by its id, or by its session. `join`: a session that never joined becomes a member of its own. */
export async function resolveNamedInstance(baton: Baton, name: string, call: Call, join = false): Promise<Instance> {
  const { resolveInstance } = await import('../relief/resolve.ts')
  const { caller, cwd } = call
  const own = caller.kind === 'agent' && caller.session === name ? caller.agent : undefined
  return resolveInstance(baton, name, { cwd, join, own })
}

/** The instance that `--as` names, else the calling agent's own. */
export async function resolveActingInstance(
  baton: Baton,
  as: string | undefined,
  call: Call,
  join = false,
): Promise<Instance> {
  const name = as ?? (call.caller.kind === 'agent' ? call.caller.session : undefined)
  if (name === undefined) throw new UsageError('Say who acts, with --as INSTANCE. `baton status` lists them.')
  return resolveNamedInstance(baton, name, call, join)
}

/**
 * Whether the caller is this instance. An agent whose session cannot be identified is trusted to be any instance of
 * that agent.
 */
export async function isCaller(baton: Baton, instance: Instance, { caller }: Call): Promise<boolean> {
  if (caller.kind === 'person') return false
  if (!caller.session) return (caller.agent ?? instance.agent) === instance.agent
  // A successor without hooks is not bound to its instance until this runs.
  await (await import('../relief/bind.ts')).bindStartedSuccessors(baton)
  return findSessionInstance(baton.store, caller.session)?.id === instance.id
}

/** Refuses an agent that names another instance where only a person may. */
export async function refuseOthers(baton: Baton, instance: Instance, call: Call, what: string): Promise<void> {
  if (call.caller.kind === 'person' || (await isCaller(baton, instance, call))) return
  throw new Refusal('person-only', `Only ${instance.id} itself, or a person, may ${what}.`)
}
