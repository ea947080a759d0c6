import { agents } from '../agents/index.ts'
import type { Installer } from '../agents/installer.ts'
import { currentProfile, inProfile, type Profile, profileAt } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { Refusal } from '../system/errors.ts'
import { stampFile } from '../system/files.ts'
import type { Watch } from '../system/streams.ts'
import { findKnownSession, findSessionProfile } from '../team/sessions.ts'
import { findLocalCopies, judge, type Kin } from './ancestry.ts'
import type { InstallRoute } from './imports.ts'
import { carriedFiles, type Placement, placeAside, placeInStore } from './placement.ts'

/** How a conversation can come in, and how it relates to the copy here. */
export interface Arrival extends Kin {
  route: InstallRoute
  /** Why the agent here cannot take this session. */
  whyPacket: string | undefined
  profile: Profile
  installer: Installer | undefined
}

export async function judgeArrival(
  baton: Baton,
  snapshot: Snapshot,
  { own, consult }: { own?: boolean; consult?: boolean },
  watch: Watch,
): Promise<Arrival> {
  const { manifest } = snapshot
  const { agent } = manifest
  const { store, machine } = baton
  const other = [manifest.session, manifest.nativeId].find(
    (id) => (findKnownSession(store, id)?.agent ?? agent) !== agent,
  )
  if (other) throw new Refusal('bad-manifest', `The id ${other} belongs to a session of another agent here.`)
  const copies = await findLocalCopies(baton, manifest)
  const home = own ? profileAt(machine, agent, manifest.source.configFolder) : currentProfile(machine, agent)
  const able = consult ? undefined : await agents[agent].installer?.()
  const there = inProfile(machine, copies[0] ? findSessionProfile(store, copies[0]) : home)
  const whyPacket = await able?.findObstacle?.(there, carriedFiles(snapshot))
  const installer = whyPacket ? undefined : able
  const kin: Kin = installer
    ? await judge(installer, copies, carriedFiles(snapshot), watch)
    : { relation: copies[0] ? 'same' : 'new', local: copies[0] }
  const route = installer ? 'session' : consult ? 'consult' : 'packet'
  return { ...kin, route, whyPacket, installer, profile: kin.local ? findSessionProfile(store, kin.local) : home }
}

interface Destination {
  /** The folder that was chosen, and the one in which the session goes on. They differ for a new worktree. */
  project: string | undefined
  cwd: string | null
  own: boolean
  /** The work changes a folder other than the session's. */
  workIsElsewhere: boolean
}

export interface ConversationPlan {
  /** Null where there is no folder to place it in. */
  placement: Placement | null
  /** The id of the copy here, if that is running. */
  running: string | undefined
  /** A restore leaves the conversation as it is, because it is running. */
  isLeftAlone: boolean
}

/** What becomes of the session's own files. */
export async function planConversation(
  baton: Baton,
  snapshot: Snapshot,
  arrival: Arrival,
  { project, cwd, own, workIsElsewhere }: Destination,
): Promise<ConversationPlan> {
  const { installer, profile, relation, local, stamp } = arrival
  const isOpen = (id: string | undefined): boolean =>
    id !== undefined && baton.catalog.isOpen({ agent: snapshot.manifest.agent, id })
  let placement: Placement | null = null
  if (!installer) placement = await placeAside(baton, snapshot, arrival)
  else if (cwd && project) {
    // The session follows its work. Otherwise its later checkpoints would be of the old folder.
    const moves = relation === 'same' && workIsElsewhere && !own && !isOpen(local?.id)
    const target = { local, relation: moves ? 'ahead' : relation, cwd, project, own } as const
    const machine = inProfile(baton.machine, profile)
    placement = await placeInStore({ ...baton, machine }, installer, snapshot, target)
  }
  for (const change of placement?.changes ?? []) {
    change.stamp ??= (change.file === local?.file && stamp) || stampFile(change.file)
  }
  const running = [local?.id, placement?.id].find(isOpen)
  // A running session's conversation is not touched, but its uncommitted work can still be restored.
  const isLeftAlone = Boolean(own && running && placement?.changes.splice(0).length)
  return { placement, running, isLeftAlone }
}
