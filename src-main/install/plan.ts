import { hostname } from 'node:os'
import { agents } from '../agents/index.ts'
import { listProfiles } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Manifest } from '../checkpoints/manifest.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { listPendingWork } from '../checkpoints/work/pending.ts'
import { fingerprintOf } from '../journal/consent.ts'
import { isFolder, realPath } from '../system/files.ts'
import type { Watch } from '../system/streams.ts'
import { readProjectIdentity, sameProject } from '../team/projects.ts'
import { batonIdOf, findKnownSession } from '../team/sessions.ts'
import { type Arrival, judgeArrival, planConversation } from './conversation.ts'
import { type Documents, readDocuments } from './documents.ts'
import { chooseFolder, hasIdentity } from './folders.ts'
import { listInstallsOf } from './imports.ts'
import type { InstallOptions } from './options.ts'
import { findOutdatedWork } from './pending.ts'
import type { Placement } from './placement.ts'
import { changesAnything, treesOf, type WorkPlan } from './work/plan.ts'
import { planArrivingWork } from './work/scope.ts'

export interface Obstacle {
  code: 'behind' | 'running' | 'no-folder' | 'already-here'
  message: string
}

export interface Plan extends Omit<Arrival, 'installer'> {
  documents: Documents
  /** The folder that was chosen, and others of the same project. */
  cwd: string | null
  folders: string[]
  refusal: Obstacle | null
  /** Null where there is no folder to place it in. */
  placement: Placement | null
  work: WorkPlan | null
  /** It has uncommitted work that will stay pending, because that is blocked or was left for later. */
  workWaits: boolean
  /** The checkpoint of earlier pending work that this one replaces without holding all of its files. */
  outdated: string | undefined
  /** Baton's id for the session here. */
  session: string
  /** Whether its instance and handoff have yet to be received. */
  arrives: boolean
  /** Whether the session's own files change, apart from any uncommitted work. */
  conversation: boolean
  /** Whether its agent must be told that the machine or the folder has changed. */
  moved: boolean
  nothingToDo: boolean
  warnings: string[]
  /** Differs whenever carrying the plan out would do something else. */
  fingerprint: string
}

const takenHere = ({ machine }: Baton, { source }: Manifest): boolean =>
  source.name === hostname() && listProfiles(machine).some(({ folder }) => folder === source.configFolder)

function folderWarnings({ machine }: Baton, manifest: Manifest, cwd: string): string[] {
  if (!isFolder(cwd)) return [`Its folder, ${cwd}, is not on this machine.`]
  if (!hasIdentity(manifest) || sameProject(readProjectIdentity(machine, cwd), manifest.project)) return []
  return [`${cwd} is not a checkout of ${manifest.project.remote ?? manifest.project.name}.`]
}

const runningMessage = ({ agent }: Manifest, id: string): string =>
  `Session ${id} is running here. Quit it in ${agents[agent].name}, then try again.`

function obstacleTo(
  manifest: Manifest,
  { relation, local, route, cwd, work, conversation }: Omit<Plan, 'refusal' | 'fingerprint'>,
  running: string | undefined,
  options: InstallOptions,
): Obstacle | null {
  if (route === 'consult') {
    return local ? { code: 'already-here', message: `This session is on this machine already, as ${local.id}.` } : null
  }
  if (relation === 'behind' && !options.own && !work) {
    const message = `This copy is behind the one here: session ${local?.id} has all of it, and more. Nothing was changed.`
    return { code: 'behind', message }
  }
  if (running && conversation) return { code: 'running', message: runningMessage(manifest, running) }
  if (cwd) return null
  const why = options.cwd
    ? `${options.cwd} is not a folder.`
    : local || options.own
      ? `The session's folder, ${local?.cwd ?? manifest.cwd}, is gone.`
      : `No folder here is known to hold the project "${manifest.project.name}".`
  return {
    code: 'no-folder',
    message: `${why} Choose the folder for this session. \`baton import\` and its like take it as --cwd.`,
  }
}

function fingerprintPlan({ id, nativeId }: Manifest, plan: Omit<Plan, 'refusal' | 'fingerprint'>): string {
  const { route, relation, local, cwd, arrives, placement, work } = plan
  // A new id is generated only on applying, so the file names are not known yet.
  const named = [nativeId, local?.id].includes(placement?.id)
  const files = placement?.changes.map(({ action, role, file, stamp }) =>
    named || action !== 'add' || role === 'memory' ? [action, file, stamp] : role,
  )
  const trees = (work ? treesOf(work) : []).map(
    ({ root, blocked, worktree, from, to, branches, stashes, merging, steps, skipped }) => [
      [root, Boolean(blocked), worktree?.branch, worktree?.was, from, to, branches, stashes, merging, steps],
      skipped.filter(({ why }) => !['yours', 'not-its-own', 'no-copy'].includes(why)),
    ],
  )
  return fingerprintOf([id, route, relation, cwd, arrives, files, trees])
}

/** All that an install would do. It changes nothing, unless it is asked to fetch. */
export async function planInstall(
  baton: Baton,
  snapshot: Snapshot,
  options: InstallOptions,
  watch: Watch,
): Promise<Plan> {
  const { manifest } = snapshot
  const { store } = baton
  const own = options.own ?? false
  const documents = await readDocuments(snapshot)
  const arrival = await judgeArrival(baton, snapshot, options, watch)
  const { route, relation, local } = arrival
  const earlier = listInstallsOf(store, manifest.session)
  const done = earlier
    .flatMap(({ state, about }) => (state === 'done' ? about : []))
    .filter(({ facts }) => facts.checkpoint === manifest.id && facts.route === route)
  const waiting = listPendingWork(store).find(({ checkpoint }) => checkpoint === manifest.id)

  const formerly = [local?.cwd, waiting?.cwd, done[0]?.facts.cwd, own && manifest.cwd].filter(
    (one) => typeof one === 'string',
  )
  const { folders, chosen } =
    route === 'consult' ? { folders: [] } : await chooseFolder(baton, manifest, formerly, options, watch)

  const situation = {
    relation,
    local,
    documents,
    waited: Boolean(waiting),
    repeated: done.some(({ facts }) => facts.cwd === chosen),
  }
  const { work, workWaits } = await planArrivingWork(baton, snapshot, chosen, situation, options, watch)
  const cwd = work && !work.blocked ? work.cwd : (chosen ?? null)
  const workIsElsewhere = Boolean(cwd && work && changesAnything(work) && realPath(local?.cwd ?? cwd) !== cwd)
  const destination = { project: chosen, cwd, own, workIsElsewhere }
  const { placement, running, isLeftAlone } = await planConversation(baton, snapshot, arrival, destination)

  const repeated = done.length > 0 && (relation === 'same' || route === 'packet')
  const native = placement && { agent: manifest.agent, id: placement.id }
  const localSession = local && (findKnownSession(store, local.id)?.id ?? manifest.session)
  const session = relation === 'diverged' && native ? batonIdOf(native) : (localSession ?? manifest.session)
  const brings = Boolean(documents.holdings ?? documents.handoff) || route === 'packet'
  const known = relation === 'behind' || (relation === 'same' && (!brings || takenHere(baton, manifest)))
  const arrives = route !== 'consult' && !own && !repeated && !known
  const interrupted = earlier.some(({ state, expired }) => state === 'started' && !expired)
  const conversation = arrives || Boolean(placement?.changes.length)
  const nothingToDo = !conversation && !interrupted && !(work && changesAnything(work))
  const outdated = conversation && !own && route !== 'consult' ? findOutdatedWork(store, session, manifest) : undefined
  const warnings = [
    ...(outdated
      ? [`The work that was waiting has files that this lacks. It stays as pinned checkpoint ${outdated}.`]
      : []),
    ...(interrupted ? ['An earlier install of this session was cut short. It is taken back first.'] : []),
    ...(isLeftAlone && running ? [`The conversation stays as it is. ${runningMessage(manifest, running)}`] : []),
    ...(chosen && !nothingToDo ? folderWarnings(baton, manifest, chosen) : []),
  ]
  const parts = { documents, cwd, folders, placement, work, workWaits, outdated, session, arrives, conversation }
  const moved = route === 'session' && !own && !takenHere(baton, manifest) && Boolean(placement?.vetted)
  const plan = { ...arrival, ...parts, moved, nothingToDo, warnings }
  return {
    ...plan,
    refusal: obstacleTo(manifest, plan, running, options),
    fingerprint: fingerprintPlan(manifest, plan),
  }
}
