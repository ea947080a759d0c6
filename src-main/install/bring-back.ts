import { agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { listKeptSessions } from '../catalog/kept.ts'
import type { Session } from '../catalog/session.ts'
import { keepDeletedSessions } from '../checkpoints/deleted.ts'
import { withCheckpoint } from '../checkpoints/records.ts'
import { Refusal } from '../system/errors.ts'
import type { Watch } from '../system/streams.ts'
import { findSession } from '../team/sessions.ts'
import { install } from './apply.ts'

/** Puts a kept session back into its agent's store, to go on in `cwd`. No file of the project is touched. */
export async function bringBack(
  baton: Baton,
  { id, agent }: Session,
  cwd: string,
  { signal, progress }: Watch,
): Promise<Session> {
  const copy = listKeptSessions(baton.store).find((one) => one.id === id)
  if (!copy) throw new Refusal('no-session', `Baton no longer keeps session ${id}.`)
  if (!agents[agent].installer)
    throw new Refusal(
      'cannot-restore',
      `Baton cannot put a session back into ${agents[agent].name}. It can still be read and searched.`,
    )
  await withCheckpoint(baton, copy.checkpoint, (snapshot) =>
    install(baton, snapshot, { own: true, restore: true, work: false, cwd }, { signal, progress }),
  )
  const restored = await findSession(baton, id, cwd)
  await keepDeletedSessions(baton)
  return restored
}
