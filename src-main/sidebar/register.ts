import { resolve } from 'node:path'
import { agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { listEntries, readEdits } from '../journal/entries.ts'
import { fileOf } from '../journal/files.ts'
import type { Store } from '../store/store.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { commandLine } from '../system/shell.ts'
import { locateFolder } from '../system/worktree.ts'
import { findSession } from '../team/sessions.ts'
import {
  hasApp,
  isListed,
  listShelves,
  officialCommand,
  recordFile,
  recordText,
  type Shelf,
  shelfAt,
  shownShelf,
  wasDeleted,
} from './app-store.ts'
import { hasAppList, readThreadStates, type ThreadEdit, threadOf } from './threads.ts'

/** A record to write, or with null to remove. */
interface Edit {
  file: string
  text: string | null
  byApp?: boolean
}

const restart = 'after you quit and restart the Claude desktop app'

export const messages = {
  registered: `Its row shows ${restart}.`,
  unregistered: `Its row goes ${restart}. If the app is running, it may write the row back. The transcript is untouched.`,
  'already-listed': 'It is in the sidebar already.',
  'not-listed': 'It is not in the sidebar.',
  'made-by-app': "The Claude app made its row, so that stays. To remove it anyway, use the session's own menu.",
  deleted: 'Its row was deleted in the app, so Baton does not add it again.',
  hidden: 'Its apps do not list a session that ran headless, or with another model provider.',
  running: 'It is running. Quit it first.',
  failed: 'It could not be changed.',
  'other-agent': 'Only Claude Code and Codex sessions can be in a sidebar.',
  'no-app': 'The Claude desktop app is not on this machine.',
  'no-account': 'The app has no session list for its account yet. Start one session in its Code tab, then try again.',
  unclear:
    'It is not clear which account the app shows. Choose its folder. `baton sidebar register --folder` takes it.',
}
export type SidebarReason = keyof typeof messages

const threadMessages: Partial<Record<SidebarReason, string>> = {
  registered: "Codex's editor extension lists it now, and its desktop app after a restart.",
  unregistered: 'Codex has archived it, and keeps its transcript. Registering or resuming it in Baton brings it back.',
  'made-by-app': 'Codex listed it by itself, so it stays.',
  'no-app': 'Codex is not installed here.',
}

export interface SidebarOutcome {
  id: string
  title: string | null
  changed: boolean
  reason: SidebarReason
  message: string
  /** The command that opens it in the app by the official route. */
  official: string | null
}

export interface SidebarPlan {
  outcomes: SidebarOutcome[]
  edits: Edit[]
  threads: ThreadEdit[]
  /** The folders to choose from, where it is unclear which one the app shows. */
  choices: string[]
}

type Decision = { id: string; reason: SidebarReason; edits?: Edit[]; thread?: ThreadEdit }

function shelfFor(machine: Machine, folder: string | undefined): { shelf: Shelf | SidebarReason; choices: string[] } {
  const { shelf, choices } = shownShelf(machine)
  if (folder !== undefined) {
    if (choices.includes(resolve(folder))) return { shelf: shelfAt(resolve(folder)), choices: [] }
    throw new Refusal(
      'no-folder',
      `${folder} is not a session list of the app's account. There are: ${choices.join(', ') || 'none'}.`,
    )
  }
  if (shelf) return { shelf, choices: [] }
  return { shelf: choices.length > 0 ? 'unclear' : hasApp(machine) ? 'no-account' : 'no-app', choices }
}

function planOf({ machine: { platform }, catalog }: Baton, decisions: Decision[], choices: string[]): SidebarPlan {
  const once = [...new Map(decisions.map((decision) => [decision.id, decision])).values()]
  const outcomes = once.map(({ id, reason, edits, thread }) => {
    const session = catalog.get(id)
    const inOwnList = session !== undefined && isThread(session)
    const offered = !inOwnList && ['registered', 'deleted', 'no-account', 'unclear'].includes(reason)
    const official = offered ? commandLine(platform, officialCommand(id)) : null
    return {
      id,
      title: session?.title ?? null,
      changed: Boolean(edits ?? thread),
      reason,
      message: (inOwnList && threadMessages[reason]) || messages[reason],
      official,
    }
  })
  return {
    outcomes,
    edits: once.flatMap(({ edits = [] }) => edits),
    threads: once.flatMap(({ thread }) => thread ?? []),
    choices: once.some(({ reason }) => reason === 'unclear') ? choices : [],
  }
}

async function toRegister(
  { catalog, machine }: Baton,
  shelf: Shelf | SidebarReason,
  session: Session,
  title = session.title,
): Promise<Decision> {
  const { id, cwd, model } = session
  if (session.agent !== 'claude-code' || session.consulted) return { id, reason: 'other-agent' }
  if (typeof shelf === 'string') return { id, reason: shelf }
  if (isListed(shelf, id)) return { id, reason: 'already-listed' }
  if (wasDeleted(shelf, id)) return { id, reason: 'deleted' }
  const activeAt = Date.parse(session.updatedAt)
  const createdAt = Math.min((await catalog.record(session)).startedAt ?? activeAt, activeAt)
  const { root, worktree } = locateFolder(machine, cwd)
  const row = {
    id,
    cwd,
    originCwd: root === worktree ? cwd : root,
    title: title ?? 'Untitled session',
    model,
    createdAt,
    activeAt,
  }
  return { id, reason: 'registered', edits: [{ file: recordFile(shelf, id), text: recordText(row) }] }
}

const isThread = ({ agent, consulted }: Session): boolean => agents[agent].appList !== undefined && !consulted

/** Asks the agents, and then answers for each of these sessions. */
async function readThreads(
  baton: Baton,
  sessions: Session[],
): Promise<(session: Session) => 'no-app' | 'listed' | 'archived' | 'absent'> {
  const { machine } = baton
  const served = sessions.filter((session) => isThread(session) && hasAppList(machine, session.agent))
  const states = await readThreadStates(
    machine,
    served.map((session) => threadOf(baton, session)),
  )
  return (session) => (served.includes(session) ? (states.get(session.id) ?? 'absent') : 'no-app')
}

/** The titles of the sessions that the app lists under another account or organisation, and not under this one. */
export function listLeftBehind({ machine, catalog }: Baton, shelf: Shelf): Map<string, string | undefined> {
  const others = listShelves(machine).filter(({ folder }) => folder !== shelf.folder)
  const rows = others.flatMap(({ rows }) => rows).toSorted((a, b) => a.activeAt - b.activeAt)
  return new Map(
    rows.flatMap(({ session: id, title, archived }) => {
      const session = id === undefined || archived ? undefined : catalog.get(id)
      const isThere = session && !session.kept && !session.consulted
      return isThere && !isListed(shelf, session.id) && !wasDeleted(shelf, session.id) ? [[session.id, title]] : []
    }),
  )
}

export interface RegisterOptions {
  folder?: string
  /** Also the sessions that were left behind under the app's other accounts. */
  otherAccounts?: boolean
  /** In place of the session's own, which may not have travelled. */
  title?: string | null
}

export async function planRegister(
  baton: Baton,
  names: string[],
  cwd: string,
  { folder, otherAccounts, title }: RegisterOptions = {},
): Promise<SidebarPlan> {
  const { shelf, choices } = shelfFor(baton.machine, folder)
  if (otherAccounts && typeof shelf === 'string') throw new Refusal(shelf, [messages[shelf], ...choices].join('\n'))
  if (otherAccounts) await baton.catalog.refresh()
  const titles = otherAccounts && typeof shelf !== 'string' ? listLeftBehind(baton, shelf) : undefined
  const sessions: Session[] = []
  for (const name of [...names, ...(titles?.keys() ?? [])]) sessions.push(await findSession(baton, name, cwd))
  const stateOf = await readThreads(baton, sessions)
  function toRegisterThread(session: Session): Decision {
    const [{ id }, state] = [session, stateOf(session)]
    if (state === 'no-app' || state === 'listed') return { id, reason: state === 'listed' ? 'already-listed' : state }
    const change = state === 'archived' ? 'unarchive' : 'add'
    return { id, reason: 'registered', thread: { ...threadOf(baton, session, title ?? undefined), change } }
  }
  const decisions: Decision[] = []
  for (const session of sessions) {
    decisions.push(
      isThread(session) ? toRegisterThread(session) : await toRegister(baton, shelf, session, titles?.get(session.id)),
    )
  }
  return planOf(baton, decisions, choices)
}

/** A row can outlive its transcript, so a name is also looked for among the rows. */
async function findSessionOrRow(
  baton: Baton,
  rows: Shelf['rows'],
  name: string,
  cwd: string,
): Promise<Session | string> {
  try {
    return await findSession(baton, name, cwd)
  } catch (error) {
    const [id, other] = new Set(rows.flatMap(({ session }) => (session?.startsWith(name) ? [session] : [])))
    if (codeOf(error) !== 'no-session' || !id || other) throw error
    return id
  }
}

/** What the journal keeps about a change for good. Release 0.2.0 kept nothing but its edits, which expire. */
export interface SidebarRecord {
  written?: string[]
  removed?: string[]
  threads?: ThreadEdit[]
}

/** The records that Baton wrote and the threads that it added, unless it has removed them since. */
function listOwnRecords(store: Store): Set<string> {
  const own = new Set<string>()
  for (const { id, state, about } of listEntries<SidebarRecord>(store, 'sidebar').reverse()) {
    if (state === 'undone') continue
    const edits = readEdits(store, id).files
    for (const file of about.removed ?? edits.filter(({ before }) => before).map(fileOf)) own.delete(file)
    for (const file of about.written ?? edits.filter(({ before }) => !before).map(fileOf)) own.add(file)
    for (const { id, change } of about.threads ?? []) own[change === 'archive' ? 'delete' : 'add'](id)
  }
  return own
}

/**
 * Removes the record alone. A tombstone or release marker would let the transcript be cleaned up, or bar its return.
 * Where the account is unclear, it goes from each that the app may show. A record of Baton's goes from any account.
 */
export async function planUnregister(
  baton: Baton,
  names: string[],
  cwd: string,
  { folder, ownOnly }: { folder?: string; ownOnly?: boolean } = {},
): Promise<SidebarPlan> {
  const { shelf, choices } = shelfFor(baton.machine, folder)
  const own = listOwnRecords(baton.store)
  const shown = typeof shelf === 'string' ? choices : [shelf.folder]
  const all = listShelves(baton.machine).flatMap((one) =>
    one.rows.filter(({ file }) => shown.includes(one.folder) || (folder === undefined && own.has(file))),
  )
  const found: (Session | string)[] = []
  for (const name of names) found.push(await findSessionOrRow(baton, all, name, cwd))
  const stateOf = await readThreads(
    baton,
    found.filter((one) => typeof one !== 'string'),
  )
  function toUnregisterThread(session: Session): Decision {
    const [{ id }, state] = [session, stateOf(session)]
    if (state !== 'listed') return { id, reason: state === 'no-app' ? state : 'not-listed' }
    if (ownOnly && !own.has(id)) return { id, reason: 'made-by-app' }
    if (isRunning(session)) return { id, reason: 'running' }
    return { id, reason: 'unregistered', thread: { ...threadOf(baton, session), change: 'archive' } }
  }
  function toUnregister(id: string): Decision {
    const rows = all.filter(({ session }) => session === id)
    const edits = rows
      .map(({ file }) => ({ file, text: null, byApp: !own.has(file) }))
      .filter(({ byApp }) => !(byApp && ownOnly))
    if (edits.length > 0) return { id, reason: 'unregistered', edits }
    return { id, reason: rows.length > 0 ? 'made-by-app' : shelf === 'no-app' ? shelf : 'not-listed' }
  }
  const decisions = found.map((one) =>
    typeof one === 'string' ? toUnregister(one) : isThread(one) ? toUnregisterThread(one) : toUnregister(one.id),
  )
  return planOf(baton, decisions, choices)
}
