import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import { approve } from '../relief/approve.ts'
import { type Launched, resumeSession } from '../relief/launch.ts'
import { launchText } from '../relief/review-text.ts'
import { messageOf, Refusal } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { count } from '../system/text.ts'
import { findSessionInstance } from '../team/instances.ts'
import { findOpenRequest } from '../team/reliefs.ts'
import { findSession } from '../team/sessions.ts'
import { describeInstalled, type Installed } from './result.ts'

export interface Continued extends Launched {
  session: string
  /** The arrival's relief, if this approved it, with the instance that goes on and the claims that came with it. */
  approved: { id: string; instance: string; claims: string[] } | null
  /** A relief that still waits. A packet starts a new session, which the install's preview did not show. */
  relief: string | null
}

/**
 * Lets an installed session go on here: approves its arrival, and opens a terminal if `open`. The person agreed to that
 * with the install's preview. It may be repeated, and finishes an arrival that was installed earlier.
 */
export async function continueInstalled(
  baton: Baton,
  installed: Pick<Installed, 'session' | 'cwd' | 'as'>,
  open: boolean,
): Promise<Continued> {
  const { store } = baton
  const { session, cwd } = installed
  const instance = findSessionInstance(store, session)
  const request = instance && findOpenRequest(store, instance.id)
  const relief = request?.arrival ? request.id : null
  const idle = { session, approved: null, relief, launch: null, line: null, opened: false, reason: null }
  if (installed.as !== 'session' || !cwd || (request?.arrival && !request.arrival.installed)) return idle
  if (!relief) {
    const found = await findSession(baton, session, cwd)
    return isRunning(found) ? idle : { ...idle, ...(await resumeSession(baton, found, cwd, open)) }
  }
  const { id, successor, claims, warnings, launch, line, opened, reason } = await approve(
    baton,
    relief,
    {},
    undefined,
    open,
  ).catch((cause) => {
    throw new Refusal('not-continued', `The session was installed, but cannot go on yet. ${messageOf(cause)}`, {
      cause,
    })
  })
  const warning = warnings.map(({ message }) => message).join(' ') || undefined
  return { session, approved: { id, instance: successor, claims }, relief: null, launch, line, opened, reason, warning }
}

export function describeApproved({ instance, claims }: NonNullable<Continued['approved']>): string {
  return `${instance} goes on here${claims.length > 0 ? `, with ${count(claims.length, 'claim')}` : ''}.`
}

export function describeContinued(machine: Machine, installed: Installed, continued: Continued): string {
  const { approved, relief } = continued
  return [
    describeInstalled(machine, { ...installed, relief, launch: null }),
    approved && describeApproved(approved),
    launchText(continued),
  ]
    .filter(Boolean)
    .join('\n')
}
