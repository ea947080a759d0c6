import type { Baton } from '../catalog/baton.ts'
import type { Subject } from '../handoff/chain.ts'
import { UsageError } from '../system/errors.ts'
import { findSessionInstance, getInstance, isInstanceId } from '../team/instances.ts'
import { findSession } from '../team/sessions.ts'
import { bindStartedSuccessors } from './bind.ts'
import { readInstanceRecord } from './instance-record.ts'

export interface Whose {
  as?: string
  session?: string
}

/** The session whose handoff is meant, by default the caller's `own`. Unlike a claim, this makes no session join the team. */
export async function findSubject(
  baton: Baton,
  { as, session }: Whose,
  own: string | undefined,
  cwd: string,
): Promise<Subject> {
  await bindStartedSuccessors(baton)
  if (as && session) throw new UsageError('Give --as or a session, not both.')
  const name = as ?? session ?? own
  if (!name) throw new UsageError('Say whose handoff: --as INSTANCE, or a session. `baton sessions` lists them.')
  if (isInstanceId(name)) {
    const instance = getInstance(baton.store, name)
    return { instance, brief: (await readInstanceRecord(baton, instance)).brief }
  }
  const found = await findSession(baton, name, cwd)
  return { instance: findSessionInstance(baton.store, found.id), brief: await baton.catalog.brief(found) }
}
