import { describeSecrets, findLikelySecrets, type LikelySecret } from '../../capsule/exposure.ts'
import type { Baton } from '../../catalog/baton.ts'
import type { Session } from '../../catalog/session.ts'
import { readManifest, withCheckpoint } from '../../checkpoints/records.ts'
import { takeCheckpoint } from '../../checkpoints/take.ts'
import type { Consent } from '../../journal/consent.ts'
import { messageOf, Refusal } from '../../system/errors.ts'
import { locateFolder } from '../../system/worktree.ts'
import { findSessionInstance } from '../../team/instances.ts'
import { readProjectIdentity } from '../../team/projects.ts'
import { findDevice, listOwnCodes } from '../devices.ts'
import { isTurnedOn } from '../projects.ts'
import { flush, isStoreFailure, lockAndRunRound } from '../round.ts'
import { listSent } from '../tables/sent.ts'
import { requireSyncState } from '../tables/state.ts'
import { listHolders } from '../tables/turns.ts'
import type { Controls } from '../transport/link.ts'
import { enqueue } from './queue.ts'

export interface Pushed {
  /** The checkpoint and its session; null if there was only the queue to send. */
  id: string | null
  session: string | null
  to: string | null
  /** How many devices can read it. With none, nobody can take what was sent. */
  devices: number
  bytesSent: number
  /** The devices that have taken the session, so that what was sent is not waiting for anyone. */
  heldBy: string[]
  /** Looked for only in what goes to a teammate. */
  secrets: LikelySecret[]
}

/** The session that last worked in this folder's project, and has no successor here. */
export async function findLastSession({ catalog, machine, store }: Baton, cwd: string): Promise<Session | undefined> {
  await catalog.refresh()
  const { root } = locateFolder(machine, cwd)
  return catalog
    .list()
    .toSorted((a, b) => b.updatedAt.localeCompare(a.updatedAt))
    .find(
      ({ id, cwd, consulted }) =>
        !consulted && locateFolder(machine, cwd).root === root && !findSessionInstance(store, id)?.successor,
    )
}

/** An agent may send itself, or what would be sent anyway, and only to the person's own devices. */
export function refuseAgentPush({ store, machine }: Baton, session: Session, isOwn: boolean, to?: string): void {
  if (to !== undefined && findDevice(store, to).teammate) {
    throw new Refusal('person-only', 'Only a person may send a session to a teammate or a container.')
  }
  if (isOwn || isTurnedOn(store, session.cwd, readProjectIdentity(machine, session.cwd))) return
  throw new Refusal(
    'person-only',
    `Only a person may send session ${session.id}: it is not yours, and its project is not turned on.`,
  )
}

/** Sends a session as it stands, whether or not its project is turned on, and whatever else is queued. */
export async function push(
  baton: Baton,
  session: Session | undefined,
  to: string | undefined,
  controls: Controls & Pick<Consent, 'confirm'>,
): Promise<Pushed> {
  const { store } = baton
  requireSyncState(store)
  const device = to === undefined ? undefined : findDevice(store, to)
  if (device && !session) throw new Refusal('no-session', `Name the session to send to ${device.name}.`)
  const checkpoint = session && (await takeCheckpoint(baton, session, { ...controls, reason: 'manual' }))
  const manifest = checkpoint && readManifest(store, checkpoint.id)
  const secrets =
    manifest && device?.teammate
      ? await withCheckpoint(baton, manifest.id, (whole) => findLikelySecrets(baton.machine, whole, controls))
      : []
  if (secrets.length > 0)
    await controls.confirm?.(
      [
        ...describeSecrets(secrets),
        `${device?.maker ? `Whoever has the variable of ${device.name}` : `${device?.name} is a teammate, and`} can read them.`,
      ].join('\n'),
    )
  if (manifest) enqueue(store, manifest, { to: device?.code ?? null })
  const bytesSent = await lockAndRunRound(store, controls, (link) => flush(link).then(() => link.bytesSent)).catch(
    (error) => {
      if (!manifest || !isStoreFailure(error)) throw error
      throw new Refusal('queued', `${messageOf(error)} The session is queued, and goes when the store can be reached.`)
    },
  )
  const failure =
    manifest && listSent(store, manifest.session).find((sent) => sent.offer.id === manifest.id && sent.failure)?.failure
  if (failure) throw new Refusal('damaged-checkpoint', `${failure} \`baton verify\` says more.`)
  const heldBy = manifest ? listHolders(store, manifest.session) : []
  const devices = device ? 1 : listOwnCodes(store).length
  return {
    devices,
    id: manifest?.id ?? null,
    session: session?.id ?? null,
    to: device?.name ?? null,
    bytesSent,
    heldBy,
    secrets,
  }
}
