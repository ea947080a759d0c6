import { hostname } from 'node:os'
import { isAbsolute, sep } from 'node:path'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import type { Manifest } from '../checkpoints/manifest.ts'
import { type Launched, openLaunch } from '../relief/launch.ts'
import { codeOf, messageOf, Refusal } from '../system/errors.ts'
import { pathWithin } from '../system/files.ts'
import { homeFolder, type Machine } from '../system/machine.ts'
import { commandLine } from '../system/shell.ts'
import { clip } from '../system/text.ts'
import { findSessionInstance } from '../team/instances.ts'
import { type ProjectIdentity, readProjectIdentity, sameProject } from '../team/projects.ts'
import { findKnownSession } from '../team/sessions.ts'
import { checkGivable, give } from './give.ts'
import type { Line } from './line.ts'
import type { HostSession, Messages } from './messages.ts'
import type { Ask, Moved } from './move.ts'
import { receive } from './receive.ts'
import { launchOnHost, type Reach, withHost } from './ssh.ts'

/** The person, at the machine where the command was given. */
export interface Person extends Reach {
  /** Absent where they have agreed already. */
  confirm?(preview: string): Promise<void>
  choose?(question: string, options: string[]): Promise<number>
}

export interface Route {
  host: string
  /** The folder in which the session goes on, on the machine that receives it. */
  cwd?: string
  withSettings: boolean
}

/** A session that has moved. `session` is its id where it goes on. */
export interface HostMove {
  session: string
  host: string
  /** The relief that fenced the copy which stayed behind, on its machine. */
  relief: string | null
  /** It was running there already, so there is nothing to start. */
  isRunning: boolean
  /** What happened on each machine. */
  text: string
}

const paragraphs = (...parts: (string | false)[]): string => parts.filter(Boolean).join('\n\n')

/** A move that stopped says how far it may have come, and how to finish it. */
async function finishable<T>(
  { platform }: Machine,
  command: () => string[],
  move: (onGo: () => void) => Promise<T>,
): Promise<T> {
  let hasBegun = false
  try {
    return await move(() => {
      hasBegun = true
    })
  } catch (cause) {
    if (!hasBegun && codeOf(cause) !== 'dropped') throw cause
    const state = hasBegun ? 'Nothing is lost, but the move is not finished.' : 'Nothing was changed.'
    const add = (text: string, advice: string): string =>
      [text.replace(/\s*Nothing was changed\.$/, ''), `${state} ${advice}`].filter(Boolean).join('\n')
    const message = add(messageOf(cause), `To finish it, run: ${commandLine(platform, ['baton', ...command()])}`)
    const plain = add(cause instanceof Refusal ? cause.plain : messageOf(cause), 'Try again to finish it.')
    throw new Refusal(hasBegun ? 'unfinished' : 'dropped', message, { cause, plain })
  }
}

const flagsOf = ({ cwd, withSettings }: Route): string[] => [
  ...(cwd ? ['--cwd', cwd] : []),
  ...(withSettings ? ['--with-settings'] : []),
]

/** The shell here has turned a `~` into this machine's home, which the host may have elsewhere. */
function readingsOf(machine: Machine, cwd: string | undefined): string[] {
  const inHome = cwd && isAbsolute(cwd) ? pathWithin(homeFolder(machine), cwd) : undefined
  return [...(inHome === undefined ? [] : [`~/${inHome.replaceAll(sep, '/')}`]), ...(cwd ? [cwd] : [])]
}

/** `word` gives the receiver's preview, and what must not be missed however long that is. */
function asking(
  { confirm, print }: Person,
  word: (offer: Messages['offer'], preview: string) => [details: string, gist: string],
): Ask | undefined {
  if (!confirm) return undefined
  return async (offer, { text, isThere }, round) => {
    // Running a finished move again only resumes the session.
    if (offer.hasLeft && isThere) return
    const [details, gist] = word(offer, text)
    const said = paragraphs(round > 1 && 'This has changed since the last preview.', gist)
    // A terminal shows the end of a long text, and a dialog its start.
    await confirm(print ? paragraphs(details, said) : paragraphs(said, details))
  }
}

function resultOf(host: string, { arrived: { session, isRunning }, left }: Moved, text: string): HostMove {
  return { session, host, relief: left.relief, isRunning, text }
}

export function passToHost(baton: Baton, session: Session, route: Route, person: Person): Promise<HostMove> {
  const { machine } = baton
  const { host, cwd, withSettings } = route
  checkGivable(baton, session, host)
  async function pass(line: Line, onGo: () => void): Promise<HostMove> {
    line.send('request', { to: 'receive', from: hostname(), folders: readingsOf(machine, cwd), withSettings })
    const ask = asking(person, ({ warning }, text) => [
      line.quote(text),
      `Session ${session.id} goes on at ${host}, and the copy here is fenced. ${warning}`.trim(),
    ])
    const moved = await give({ baton, line, watch: person, person: { ask, onGo } }, session)
    const here = `It has moved to ${host}, and the copy here is fenced.\n${moved.left.text}`.trim()
    return resultOf(host, moved, paragraphs(line.quote(moved.arrived.text), here))
  }
  return finishable(
    machine,
    () => ['pass', session.id, '--host', host, ...flagsOf(route)],
    (onGo) => withHost(machine, host, person, (line) => pass(line, onGo)),
  )
}

/** Resumes a session that is on the host, in a terminal of this machine if `open`. */
export function resumeOnHost(baton: Baton, { host, session }: HostMove, open: boolean): Promise<Launched> {
  return openLaunch(baton.store, launchOnHost(baton.machine, host, session), session, open)
}

function askForSessions(line: Line, wanted: { session?: string; project?: ProjectIdentity }): Promise<HostSession[]> {
  line.send('request', { to: 'give', from: hostname(), ...wanted })
  return line.read('sessions')
}

export function listHostSessions({ machine }: Baton, host: string, reach: Reach): Promise<HostSession[]> {
  return withHost(machine, host, reach, async (line) => {
    const sessions = await askForSessions(line, {})
    line.send('chosen', null)
    return sessions
  })
}

const mostOffered = 9

/** The only session that came from elsewhere, else the only one. Otherwise the person picks. */
async function pick(line: Line, sessions: Messages['sessions'], { choose }: Person, where: string): Promise<string> {
  const arrived = sessions.filter(({ arrived }) => arrived)
  const offered = arrived.length === 1 ? arrived : [...new Set([...arrived, ...sessions])].slice(0, mostOffered)
  if (offered.length === 0) throw new Refusal('no-session', `${line.peer} has no session${where}.`)
  const lines = offered.map(({ id, title, detail }) => `${id}  ${clip(title, 60)} (${clip(detail, 100)})`)
  if (offered.length > 1 && !choose)
    throw new Refusal(
      'ambiguous-session',
      `Several sessions could be meant. Name one.\n${line.quote(lines.join('\n'))}`,
    )
  const index = offered.length > 1 && choose ? await choose(`Which session of ${line.peer}?`, lines) : 0
  return (offered[index] as HostSession).id
}

/** `near` is the folder where the person is. */
export function takeFromHost(
  baton: Baton,
  { session, near, ...route }: Route & { session?: string; near: string },
  person: Person,
): Promise<HostMove> {
  const { machine, store } = baton
  const { host, cwd, withSettings } = route
  const identity = session ? undefined : readProjectIdentity(machine, cwd ?? near)
  const project = identity?.remote || identity?.rootCommit ? identity : undefined
  let chosen: string | undefined
  async function take(line: Line, onGo: () => void): Promise<HostMove> {
    // An agent may have given it another id there, but Baton's own is the same everywhere.
    const known = session && findKnownSession(store, session)?.id
    const name = known && findSessionInstance(store, known)?.elsewhere ? known : session
    const sessions = await askForSessions(line, { session: name, project })
    chosen = await pick(line, sessions, person, project ? ` of the project ${project.name}` : '')
    line.send('chosen', chosen)
    function check(manifest: Manifest): void {
      const isNamed =
        !name || [name, known].includes(manifest.session) || manifest.nativeId.startsWith(name) || /[\\/]/.test(name)
      if (manifest.nativeId !== chosen || !isNamed || (project && !sameProject(manifest.project, project)))
        throw new Refusal('host-garbled', `${host} sent another session than the one that was asked for.`)
    }
    const ask = asking(person, ({ warning }, text) => [
      text,
      paragraphs(`It goes on here, and the copy on ${host} is fenced.`, warning && line.quote(warning)),
    ])
    const moved = await receive(
      { baton, line, watch: person, person: { ask, onGo } },
      { cwd, near, withSettings, check },
    )
    const there = moved.left.text && line.quote(moved.left.text)
    return resultOf(host, moved, paragraphs(there, `${moved.arrived.text}\nThe copy on ${host} is fenced.`))
  }
  return finishable(
    machine,
    () => ['take', host, ...[chosen ?? session ?? []].flat(), ...flagsOf(route)],
    (onGo) => withHost(machine, host, person, (line) => take(line, onGo)),
  )
}
