import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Launch, LaunchRequest } from '../agents/agent.ts'
import { isCommand } from '../agents/command.ts'
import { type Prompt, prompts } from '../agents/envelope.ts'
import { agents, requireInstaller } from '../agents/index.ts'
import type { LaunchSettings } from '../agents/launch-settings.ts'
import { forAnyShell, inProfile, launchInProfile, type Profile } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { readSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { messageOf, Refusal } from '../system/errors.ts'
import { askGit } from '../system/git.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { launchLine } from '../system/shell.ts'
import { openTerminal } from '../system/terminal.ts'
import { carryClaims } from '../team/claims.ts'
import { findInstanceObstacle } from '../team/enforcement.ts'
import { isFenced } from '../team/guard.ts'
import {
  describeTakeover,
  findSessionInstance,
  getInstance,
  type Instance,
  moveToFolder,
  updateInstance,
} from '../team/instances.ts'
import { createStatusReader } from '../team/leases.ts'
import { packetFile } from '../team/packet-files.ts'
import type { Relief } from '../team/relief-types.ts'
import { findOpenRequest, getRelief, requireRelief, updateRelief } from '../team/reliefs.ts'
import {
  ensureSession,
  findKnownSession,
  findSession,
  findSessionProfile,
  type KnownSession,
  type NativeSession,
} from '../team/sessions.ts'
import { launchCommand } from './command.ts'
import { writeMovedNotice } from './moved.ts'
import { readLaunchSettings } from './session-settings.ts'
import { findInstanceProfile } from './successor.ts'
import { inheritSettings } from './successor-settings.ts'
import { appendTurn, copySession, prepareStore, removeSession, writeSession } from './written-session.ts'

/** Null throughout where there is nothing to start: the successor is running, or comes by `/clear`. */
export interface Launched {
  launch: Launch | null
  /** To paste into a terminal. */
  line: string | null
  opened: boolean
  /** The agent starts in the terminal of the command that was run. */
  runsHere?: true
  /** Why no terminal opened, if one was asked for. */
  reason: string | null
  /** The words that the person must type, where the successor will not begin by itself. */
  paste?: string
  /** Why the agent may resume with less than the transcript holds, or not at all. */
  warning?: string
}

export function checkFolder(cwd: string): void {
  if (existsSync(cwd)) return
  const gone = `${cwd} no longer exists.`
  throw new Refusal('no-folder', `${gone} Name another folder with --cwd.`, { plain: `${gone} Choose another folder.` })
}

async function buildLaunch(
  machine: Machine,
  profile: Profile,
  settings: LaunchSettings,
  request: LaunchRequest,
): Promise<Launch> {
  const agent = agents[profile.agent]
  const enforced = (await agent.permissions?.())?.enforce?.(inProfile(machine, profile), request.cwd, settings)
  return launchInProfile(machine, profile, (there) =>
    agent.resume(there, { ...request, settings: enforced ?? settings }),
  )
}

/** An agent refuses to resume an archived session, and unregistering one archives it. */
async function unarchive({ machine, catalog }: Baton, profile: Profile, id: string): Promise<void> {
  const list = await agents[profile.agent].appList?.()
  const file = catalog.get(id)?.file
  if (!file || !list?.isArchived(file) || !existsSync(file)) return
  await list.open(inProfile(machine, profile), ({ change }) => change('unarchive', { id, title: '' }))
}

/** A session goes on in its own profile, with the settings that it had. `warning` says where they differ. */
async function launchToResume(
  baton: Baton,
  session: NativeSession,
  prompt?: Prompt,
): Promise<{ launch: Launch; warning: string }> {
  const { store, catalog, machine } = baton
  const { id, cwd } = session
  const profile = findSessionProfile(store, session)
  const before = readLaunchSettings(store, session, catalog.get(id))
  const { settings, warnings } = await inheritSettings(
    machine,
    before,
    { profile, cwd },
    { profile, cwd },
    { isNew: false },
  )
  await unarchive(baton, profile, id)
  await writeMovedNotice(store, session)
  const launch = await buildLaunch(machine, profile, settings, { cwd, session: id, prompt })
  return { launch, warning: warnings.map(({ message }) => message).join(' ') }
}

export const formatLaunchLine = (machine: Machine, launch: Launch | null): string | null =>
  launch && launchLine(machine.platform, forAnyShell(machine, launch))

async function openLine(
  store: Store,
  request: { line: string; title: string; scriptFile: string },
): Promise<Pick<Launched, 'opened' | 'reason'>> {
  const result = await openTerminal(store.machine, request, readSettings(store).terminal)
  return { opened: result.opened, reason: result.opened ? null : result.reason }
}

const keypressNotice = 'It opens with the packet in it, and waits. Type anything, such as "Go on", to start it.'

/** For a session that is open, and that no hook reaches. Pasting the packet would attach the files that it mentions. */
const unreachableNotice = (machine: Machine, relief: string): string =>
  `No hook of Baton's will give it the packet. Type this in its terminal: Read the packet in ${packetFile(machine, relief, 'packet.md')}`

export async function buildPasteAdvice(
  store: Store,
  { id, successor, route, packet, packetDue, launch }: Relief,
): Promise<string | undefined> {
  if (!successor || !packet || route === 'clear') return undefined
  const instance = getInstance(store, successor)
  if (packetDue && route === 'running' && (await findInstanceObstacle(store, instance, !launch)))
    return unreachableNotice(store.machine, id)
  return launch && !isCommand(instance) && launch.argv.at(-1) !== prompts.takeOver ? keypressNotice : undefined
}

async function launchNewSession(baton: Baton, relief: Relief, successor: Instance, title: string): Promise<Launch> {
  const { store, machine } = baton
  const { agent, cwd } = successor
  const profile = findInstanceProfile(store, successor)
  const earlier = successor.session ? findKnownSession(store, successor.session) : undefined
  const id = earlier?.nativeId ?? (await requireInstaller(agent)).newId(machine)
  // Known before it is written, or a watcher would take the session for a successor that has started.
  store.write(() =>
    updateInstance(store, successor.id, { session: ensureSession(store, { agent, id, file: null, cwd }).id }),
  )
  // Written once, unless it is to start in another folder: its predecessor may have gone on since the review.
  if (!relief.launch || relief.launch.cwd !== cwd || !existsSync(earlier?.file ?? '')) {
    await prepareStore(machine, profile)
    if (earlier) await removeSession(earlier)
    const turn = { id, cwd, text: relief.packet ?? '', time: relief.launchedAt as number }
    const original = relief.carry === 'whole' && getInstance(store, relief.predecessor).session
    const file = original
      ? await copySession(machine, await findSession(baton, original, cwd), profile, turn)
      : await writeSession(machine, profile, turn, title)
    ensureSession(store, { agent, id, cwd, file })
  }
  const request = { cwd, session: id, model: relief.model ?? undefined, prompt: prompts.takeOver }
  return buildLaunch(machine, profile, relief.settings ?? {}, request)
}

async function launchStoppedSession(baton: Baton, relief: Relief, { session, cwd }: Instance): Promise<Launch> {
  const { store, machine } = baton
  const known = findKnownSession(store, session as string) as KnownSession
  const { agent, nativeId: id, file } = known
  const text = relief.packetDue ? relief.packet : null
  // A launch that was killed halfway may have written the packet already.
  const found = relief.launch ? undefined : await findSession(baton, id, cwd).catch(() => undefined)
  const written =
    found?.packetTokens.includes(relief.token) ||
    (text !== null && (await appendTurn(known, { id, cwd, text, time: machine.now() })))
  if (written) updateRelief(store, relief.id, { packetDue: 0 })
  return (await launchToResume(baton, { agent, id, file, cwd }, written ? prompts.takeOver : undefined)).launch
}

/** Writes the packet into the successor's session. Null if a terminal has that session open, or will after `/clear`. */
async function prepareLaunch(baton: Baton, relief: Relief, title: string | undefined): Promise<Launch | null> {
  const successor = getInstance(baton.store, relief.successor as string)
  if (isCommand(successor))
    return launchCommand(baton.machine, relief, findInstanceProfile(baton.store, successor), successor.cwd)
  if (successor.state === 'starting') {
    return relief.route === 'new' ? launchNewSession(baton, relief, successor, title ?? successor.id) : null
  }
  return isRunning(createStatusReader(baton.store)(successor)) ? null : launchStoppedSession(baton, relief, successor)
}

export async function launchSuccessor(baton: Baton, id: string, open: boolean, title?: string): Promise<Launched> {
  const { store, machine } = baton
  let launch: Launch | null
  try {
    updateRelief(store, id, { launchedAt: machine.now() })
    launch = await prepareLaunch(baton, getRelief(store, id), title)
    updateRelief(store, id, { launch, launchedAt: machine.now() })
  } catch (cause) {
    const message = `The relief is approved, but the successor's session could not be written: ${messageOf(cause)}. \`baton relief launch ${id}\` tries again.`
    throw new Refusal('not-written', message, { cause })
  }
  const relief = getRelief(store, id)
  const line = formatLaunchLine(machine, launch)
  const launched = { launch, line, paste: await buildPasteAdvice(store, relief), opened: false, reason: null }
  if (!line || !open) return launched
  const scriptFile = packetFile(machine, id, 'launch')
  return { ...launched, ...(await openLine(store, { line, title: relief.successor ?? '', scriptFile })) }
}

/** Starts a successor that never started, or resumes one that stopped. For the `/clear` route it restarts the wait. */
export async function launchAgain(baton: Baton, id: string, cwd: string | undefined, open: boolean): Promise<Launched> {
  const { store } = baton
  const relief = requireRelief(store, id, 'approved')
  if (!relief.successor) throw new Refusal('elsewhere', 'This session was taken by another device.')
  const successor = getInstance(store, relief.successor)
  if (successor.state === 'replaced' || isRunning(createStatusReader(store)(successor))) {
    const why = successor.state === 'replaced' ? 'was replaced' : 'is running'
    throw new Refusal('started', `${successor.id} ${why}, so there is nothing to launch.`)
  }
  const folder = cwd ?? successor.cwd
  checkFolder(folder)
  store.write(() => carryClaims(store, successor, moveToFolder(store, successor.id, folder), id))
  return launchSuccessor(baton, id, open)
}

/** A session that was replaced can be resumed, but its work is another's. */
async function findReplacedNotice(store: Store, session: string): Promise<string | undefined> {
  const instance = findSessionInstance(store, session)
  if (instance?.state !== 'replaced') return undefined
  const obstacle = await findInstanceObstacle(store, instance, false)
  const then = obstacle
    ? `Nothing will stop it from editing beside its successor, or tell either of them. ${obstacle.message}`
    : isFenced(store, instance) && 'Its edits will be refused.'
  return `This session was replaced: ${describeTakeover(store, instance)}. ${then || ''}`.trim()
}

/** Resuming approves nothing, so what came with the session is not its own yet. */
function findArrivalNotice(store: Store, session: string): string | undefined {
  const instance = findSessionInstance(store, session)
  const request = instance && findOpenRequest(store, instance.id)
  if (!request?.arrival?.holdings) return undefined
  return `Its claims, notes and messages wait for you to approve its arrival. \`baton relief approve ${request.id}\` does that.`
}

export async function resumeSession(
  baton: Baton,
  session: Session,
  cwd: string,
  open: boolean,
  prompt?: Prompt,
): Promise<Launched> {
  const { machine, store } = baton
  if (session.consulted) throw new Refusal('consulted', 'This session is only consulted. Import it to resume it.')
  if (isRunning(session)) throw new Refusal('running', 'This session is running already.')
  checkFolder(cwd)
  const { launch, warning: changed } = await launchToResume(baton, { ...session, cwd }, prompt)
  const branch = askGit(machine, cwd, 'rev-parse', '--abbrev-ref', 'HEAD')
  const switched = branch && session.branch && ![branch, 'HEAD'].includes(session.branch)
  const onBranch =
    switched &&
    `The session worked on the branch ${session.branch}, and its folder is now on ${branch === 'HEAD' ? 'none' : branch}.`
  const warning =
    [
      session.resumeWarning,
      await findReplacedNotice(store, session.id),
      findArrivalNotice(store, session.id),
      changed,
      onBranch,
    ]
      .filter(Boolean)
      .join(' ') || undefined
  return { ...(await openLaunch(store, launch, session.id, open)), warning }
}

/** The launch that resumes a session, with its line. It runs in a new terminal if `open`. */
export async function openLaunch(store: Store, launch: Launch, session: string, open: boolean): Promise<Launched> {
  const { machine } = store
  const line = launchLine(machine.platform, forAnyShell(machine, launch))
  if (!open) return { launch, line, opened: false, reason: null }
  const scriptFile = join(dataFolder(machine), 'resume', encodeURIComponent(session))
  return { launch, line, ...(await openLine(store, { line, title: session, scriptFile })) }
}
