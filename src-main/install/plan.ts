import { hostname } from 'node:os'
import { agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Manifest } from '../checkpoints/manifest.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { changesAnything, planWork, type WorkPlan } from '../checkpoints/work/plan.ts'
import { Refusal } from '../system/errors.ts'
import { isFolder, pathWithin, realPath } from '../system/files.ts'
import type { Watch } from '../system/streams.ts'
import { placeOf } from '../system/worktree.ts'
import { identityOf, sameProject } from '../team/projects.ts'
import { batonIdOf, knownSession } from '../team/sessions.ts'
import { judge, type Kin, localCopies } from './ancestry.ts'
import { type Documents, documentsOf } from './documents.ts'
import { hasIdentity, matchingFolders } from './folders.ts'
import { importsOf, journalOf, type Route } from './imports.ts'
import { carriedFiles, type Placement, placeAside, placeInStore } from './placement.ts'

export interface InstallOptions {
  /** The folder in which the session goes on. By default, that of its copy here, else one of its project. */
  cwd?: string
  /** Where the person stands, which is the first folder to try. */
  near?: string
  /** False leaves the uncommitted work out. */
  work?: boolean
  /** The checkpoint was taken here. Its files go back byte for byte, and an older one leaves the transcript alone. */
  own?: boolean
  /** Only make the session readable and searchable. */
  consult?: boolean
  /** Who sent it, where that is better known than from the checkpoint's own word. */
  from?: string
}

export interface Obstacle {
  code: 'behind' | 'running' | 'no-folder' | 'already-here'
  message: string
}

export interface Plan extends Kin {
  route: Route
  documents: Documents
  /** The folder that was chosen, and others of the same project. */
  cwd: string | null
  folders: string[]
  refusal: Obstacle | null
  /** Null where there is no folder to place it in. */
  placement: Placement | null
  work: WorkPlan | null
  /** Baton's id for the session here. */
  session: string
  /** Whether its seat and handoff have yet to be received. */
  arrives: boolean
  nothingToDo: boolean
  warnings: string[]
}

const takenHere = ({ machine }: Baton, { source, agent }: Manifest): boolean =>
  source.name === hostname() && source.configFolder === agents[agent].configFolder(machine)

function isolation({ catalog, machine }: Baton, { relation, local }: Kin, cwd: string): string | undefined {
  const { worktree } = placeOf(machine, cwd)
  if (relation === 'diverged' && local && placeOf(machine, local.cwd).worktree === worktree) {
    return `the copy that it diverged from works in ${worktree}`
  }
  const busy = catalog
    .list()
    .some((session) => session.status === 'live' && pathWithin(worktree, session.cwd) !== undefined)
  return busy ? `another session is at work in ${worktree}` : undefined
}

function folderWarnings({ machine }: Baton, manifest: Manifest, cwd: string): string[] {
  if (!isFolder(cwd)) return [`Its folder, ${cwd}, is not on this machine.`]
  if (!hasIdentity(manifest) || sameProject(identityOf(machine, cwd), manifest.project)) return []
  return [`${cwd} is not a checkout of ${manifest.project.remote ?? manifest.project.name}.`]
}

function obstacleTo(
  baton: Baton,
  { agent, project, cwd: sentFrom }: Manifest,
  plan: Omit<Plan, 'refusal'>,
  options: InstallOptions,
): Obstacle | null {
  const { relation, local, route, placement, cwd } = plan
  if (route === 'consult') {
    return local ? { code: 'already-here', message: `This session is on this machine already, as ${local.id}.` } : null
  }
  if (relation === 'behind' && !options.own) {
    const message = `This copy is behind the one here: session ${local?.id} has all of it, and more. Nothing was changed.`
    return { code: 'behind', message }
  }
  const running = [local?.id, placement?.id].find((id) => id && baton.catalog.isOpen({ agent, id }))
  if (running && !plan.nothingToDo) {
    return {
      code: 'running',
      message: `Session ${running} is running here. Quit it in ${agents[agent].name}, then try again.`,
    }
  }
  if (cwd) return null
  const why = options.cwd
    ? `${options.cwd} is not a folder.`
    : plan.local || options.own
      ? `The session's folder, ${plan.local?.cwd ?? sentFrom}, is gone.`
      : `No folder here is known to hold the project "${project.name}".`
  return { code: 'no-folder', message: `${why} Choose the folder for this session, with --cwd on the command line.` }
}

/** All that an install would do. It changes nothing. */
export async function planInstall(
  baton: Baton,
  snapshot: Snapshot,
  options: InstallOptions,
  watch: Watch,
): Promise<Plan> {
  const { manifest } = snapshot
  const { store } = baton
  const own = options.own ?? false
  const other = [manifest.session, manifest.nativeId].find(
    (id) => (knownSession(store, id)?.agent ?? manifest.agent) !== manifest.agent,
  )
  if (other) throw new Refusal('bad-manifest', `The id ${other} belongs to a session of another agent here.`)
  const documents = await documentsOf(snapshot)
  const installer = options.consult ? undefined : await agents[manifest.agent].installer?.()
  const route: Route = installer ? 'session' : options.consult ? 'consult' : 'packet'
  const copies = await localCopies(baton, manifest)
  const kin: Kin = installer
    ? await judge(installer, copies, carriedFiles(snapshot), watch)
    : { relation: copies[0] ? 'same' : 'new', local: copies[0] }
  const earlier = importsOf(store, manifest.session)
  const done = earlier.filter((row) => row.checkpoint === manifest.id && row.state === 'done' && row.route === route)

  const former = kin.local?.cwd ?? done[0]?.cwd ?? (own ? manifest.cwd : undefined)
  const usual = [options.cwd ?? former ?? ''].filter(isFolder).map(realPath)
  const asked = route === 'consult' || options.cwd !== undefined || usual.length > 0
  const folders = asked ? usual : await matchingFolders(baton, manifest, options.near, watch)
  // With no files to write, a conversation can stay or come back where it was, although that folder is gone.
  const needsFolder = options.cwd !== undefined || Boolean(manifest.work?.changes.length)
  const chosen = route === 'consult' ? undefined : (folders[0] ?? (needsFolder ? undefined : former))

  const repeated = done.length > 0 && (kin.relation === 'same' || route === 'packet')
  const applied = repeated && done.some((row) => row.cwd === chosen && journalOf(store, row.id).work)
  const wantsWork = options.work !== false && manifest.work && !applied && kin.relation !== 'behind'
  const work =
    chosen && wantsWork
      ? await planWork(baton, snapshot, { cwd: chosen, isolate: isolation(baton, kin, chosen) })
      : null
  const cwd = work && !work.blocked ? work.cwd : (chosen ?? null)

  let placement: Placement | null = null
  if (!installer) placement = await placeAside(baton, snapshot, kin)
  else if (cwd && chosen) {
    // A session follows its work, or its later checkpoints would be of the folder that it left.
    const moves = kin.relation === 'same' && work && changesAnything(work) && realPath(kin.local?.cwd ?? cwd) !== cwd
    const relation = moves ? 'ahead' : kin.relation
    placement = await placeInStore(baton, installer, snapshot, { ...kin, relation, cwd, project: chosen, own })
  }

  const { local, relation } = kin
  const native = placement && {
    agent: manifest.agent,
    id: placement.id,
    file: placement.file,
    cwd: cwd ?? manifest.cwd,
  }
  const localSession = local && (knownSession(store, local.id)?.id ?? manifest.session)
  const session = relation === 'diverged' && native ? batonIdOf(native) : (localSession ?? manifest.session)
  const brings = Boolean(documents.seat ?? documents.handoff) || route === 'packet'
  const known = relation === 'same' && (!brings || takenHere(baton, manifest))
  const arrives = route !== 'consult' && !own && !repeated && !known
  const interrupted = earlier.some(({ state }) => state === 'started')
  const busy = arrives || interrupted || Boolean(placement?.changes.length) || Boolean(work && changesAnything(work))
  const warnings = [
    ...(interrupted ? ['An earlier import of this session was cut short. This one completes it.'] : []),
    ...(chosen && busy ? folderWarnings(baton, manifest, chosen) : []),
  ]
  const plan = {
    ...kin,
    route,
    documents,
    cwd,
    folders,
    placement,
    work,
    session,
    arrives,
    nothingToDo: !busy,
    warnings,
  }
  return { ...plan, refusal: obstacleTo(baton, manifest, plan, options) }
}
