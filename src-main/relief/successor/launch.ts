import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Launch, LaunchRequest } from '../../agents/agent.ts'
import { takeOverPrompt } from '../../agents/envelope.ts'
import { agents } from '../../agents/index.ts'
import { encodeLaunchSettings, type LaunchSettings } from '../../agents/launch-settings.ts'
import { forAnyShell, launchInProfile, type Profile, profileAt } from '../../agents/profiles.ts'
import type { Baton } from '../../catalog/baton.ts'
import { isRunning } from '../../catalog/liveness.ts'
import type { Session } from '../../catalog/session.ts'
import { readSettings } from '../../store/settings.ts'
import type { Store } from '../../store/store.ts'
import { messageOf, Refusal } from '../../system/errors.ts'
import { writeFileAtomic } from '../../system/files.ts'
import { askGit } from '../../system/git.ts'
import { dataFolder, type Machine } from '../../system/machine.ts'
import { launchLine } from '../../system/shell.ts'
import { openTerminal } from '../../system/terminal.ts'
import { carryClaims } from '../../team/claims.ts'
import { getInstance, type Instance, moveToFolder } from '../../team/instances.ts'
import { createStatusReader } from '../../team/leases.ts'
import type { Relief } from '../../team/relief-types.ts'
import { isWrittenBeforehand, writtenTime } from '../../team/relief-types.ts'
import { requireRelief, updateRelief } from '../../team/reliefs.ts'
import {
  enrol,
  findKnownSession,
  findSessionProfile,
  type KnownSession,
  type NativeSession,
} from '../../team/sessions.ts'
import { hasHooks, pasteNotice } from '../review/warnings.ts'
import { readLaunchSettings } from '../settings/session-settings.ts'
import { inheritSettings } from '../settings/successor-settings.ts'
import { writeSession } from './written-session.ts'

/** Null throughout where there is nothing to start: the successor is running, or comes by `/clear`. */
export interface Launched {
  launch: Launch | null
  /** To paste into a terminal. */
  line: string | null
  opened: boolean
  /** Why no terminal opened, if one was asked for. */
  reason: string | null
  /** What the person must do where neither the launch nor a hook is sure to bring the packet. */
  paste?: string
  /** Why the agent may resume with less than the transcript holds, or not at all. */
  warning?: string
}

export const packetFile = (
  machine: Machine,
  relief: string,
  name: 'packet.md' | 'prompt.txt' | 'uncut.md' | 'launch',
): string => join(dataFolder(machine), 'packets', relief, name)

export function checkFolder(cwd: string): void {
  if (existsSync(cwd)) return
  const gone = `${cwd} no longer exists.`
  throw new Refusal('no-folder', `${gone} Name another folder with --cwd.`, { plain: `${gone} Choose another folder.` })
}

/** Starts or resumes a session in a profile, with these launch settings. */
export function buildLaunch(
  machine: Machine,
  { profile, settings }: { profile: Profile; settings: LaunchSettings },
  request: (LaunchRequest & { resume?: false }) | (LaunchRequest & { resume: true; session: string }),
): Launch {
  const agent = agents[profile.agent]
  const { flags, env } = agent.launchSettings
    ? encodeLaunchSettings(agent.launchSettings, settings)
    : { flags: [], env: {} }
  const given = { flags, variables: env }
  const launch = launchInProfile(machine, profile, (there) =>
    request.resume ? agent.resume(there, { ...request, ...given }) : agent.start(there, { ...request, ...given }),
  )
  return { ...launch, env: { ...launch.env, ...env } }
}

/** A session goes on in its own profile, with the settings that it had. */
function launchToResume({ store, catalog, machine }: Baton, session: NativeSession, prompt?: string): Launch {
  const profile = findSessionProfile(store, session)
  const before = readLaunchSettings(store, session, catalog.get(session.id))
  const here = { profile, cwd: session.cwd }
  const { settings } = inheritSettings(machine, before, here, here)
  return buildLaunch(machine, { profile, settings }, { resume: true, cwd: session.cwd, session: session.id, prompt })
}

/** `prompt` goes on the command line if no hook would deliver it. */
export function buildResumeLaunch(baton: Baton, { session, cwd, agent }: Instance, prompt?: string): Launch {
  const { nativeId, file } = findKnownSession(baton.store, session as string) as KnownSession
  return launchToResume(baton, { agent, id: nativeId, file, cwd }, prompt)
}

/** The packet is too long for a line that people copy, so the line reads it from its file. */
export function formatLaunchLine(
  machine: Machine,
  { id, packet, launch }: Pick<Relief, 'id' | 'packet' | 'launch'>,
): string | null {
  const carriesPacket = packet !== null && launch?.argv.at(-1) === packet
  return (
    launch &&
    launchLine(
      machine.platform,
      forAnyShell(machine, launch),
      carriesPacket ? packetFile(machine, id, 'prompt.txt') : undefined,
    )
  )
}

async function openLine(
  store: Store,
  request: { line: string; title: string; scriptFile: string },
): Promise<Pick<Launched, 'opened' | 'reason'>> {
  const result = await openTerminal(store.machine, request, readSettings(store).terminal)
  return { opened: result.opened, reason: result.opened ? null : result.reason }
}

export function buildPasteAdvice(store: Store, relief: Relief): string | undefined {
  const { successor, route, packet, packetDue, launch } = relief
  if (
    isWrittenBeforehand(relief) &&
    launch?.argv.at(-1) !== takeOverPrompt &&
    getInstance(store, successor as string).state === 'starting'
  )
    return 'The session opens with the packet in it. Type anything, such as "Go on", to start the agent.'
  if (route !== 'running' || !successor || !packetDue || launch?.argv.at(-1) === packet) return undefined
  const instance = getInstance(store, successor)
  return hasHooks(store, instance) ? undefined : pasteNotice(instance)
}

/** Writes the session that a launch is to resume, where the launch does not carry the packet itself. */
async function prepareSession(store: Store, relief: Relief, title: string | undefined): Promise<void> {
  const successor = getInstance(store, relief.successor as string)
  const known = successor.session ? findKnownSession(store, successor.session) : undefined
  if (!known || successor.state !== 'starting') return
  const { nativeId: id, agent, file: before } = known
  const { cwd } = successor
  const opening = { id, cwd, title: title ?? successor.id, text: relief.packet ?? '', time: writtenTime(relief) }
  const file = await writeSession(
    store.machine,
    profileAt(store.machine, agent, relief.profile as string),
    opening,
    before,
  )
  enrol(store, { agent, id, file, cwd })
}

export async function launchSuccessor(store: Store, relief: Relief, open: boolean, title?: string): Promise<Launched> {
  const { machine } = store
  if (isWrittenBeforehand(relief)) {
    await prepareSession(store, relief, title).catch((cause) => {
      const again = `\`baton relief launch ${relief.id}\` tries again`
      const message = `The relief is approved, but the successor's session could not be written: ${messageOf(cause)}. ${again}.`
      throw new Refusal('not-written', message, { cause })
    })
  }
  const line = formatLaunchLine(machine, relief)
  const launched = { launch: relief.launch, line, paste: buildPasteAdvice(store, relief), opened: false, reason: null }
  if (!line || !open) return launched
  const scriptFile = packetFile(machine, relief.id, 'launch')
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
  if (relief.packet) writeFileAtomic(packetFile(store.machine, id, 'prompt.txt'), relief.packet)
  const first = relief.launch && { ...relief.launch, cwd: folder }
  const moved = store.write(() => {
    const there = moveToFolder(store, successor.id, folder)
    carryClaims(store, successor, there, id)
    updateRelief(store, id, { launch: first, launchedAt: store.machine.now() })
    return there
  })
  const due = relief.packetDue ? (relief.packet ?? undefined) : undefined
  const launch = successor.state === 'starting' ? first : buildResumeLaunch(baton, moved, due)
  return launchSuccessor(store, { ...relief, launch }, open)
}

export async function resumeSession(
  baton: Baton,
  session: Session,
  cwd: string,
  open: boolean,
  prompt?: string,
): Promise<Launched> {
  const { machine, store } = baton
  if (session.consulted) throw new Refusal('consulted', 'This session is only consulted. Import it to resume it.')
  if (isRunning(session)) throw new Refusal('running', 'This session is running already.')
  checkFolder(cwd)
  const launch = launchToResume(baton, { ...session, cwd }, prompt)
  const line = launchLine(machine.platform, forAnyShell(machine, launch))
  const branch = askGit(machine, cwd, 'rev-parse', '--abbrev-ref', 'HEAD')
  const switched = branch && session.branch && ![branch, 'HEAD'].includes(session.branch)
  const onBranch =
    switched &&
    `The session worked on the branch ${session.branch}, and its folder is now on ${branch === 'HEAD' ? 'none' : branch}.`
  const warning = [session.resumeWarning, onBranch].filter(Boolean).join(' ') || undefined
  if (!open) return { launch, line, warning, opened: false, reason: null }
  const scriptFile = join(dataFolder(machine), 'resume', encodeURIComponent(session.id))
  return { launch, line, warning, ...(await openLine(store, { line, title: session.title ?? session.id, scriptFile })) }
}
