import { basename, dirname, resolve } from 'node:path'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { type Consent, fingerprintOf, refuseIfChanged, withConsent } from '../journal/consent.ts'
import { listEntries, readEdits } from '../journal/entries.ts'
import { fileOf } from '../journal/files.ts'
import { withJournal } from '../journal/journal.ts'
import type { UndoneEntry } from '../journal/revert.ts'
import type { Store } from '../store/store.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { commandLine } from '../system/shell.ts'
import { listUnder } from '../system/text.ts'
import { locateFolder } from '../system/worktree.ts'
import { shortId } from '../team/ids.ts'
import { findSession } from '../team/sessions.ts'
import {
  hasApp,
  officialCommand,
  recordFile,
  recordText,
  type Shelf,
  shelfAt,
  shownShelf,
  wasDeleted,
} from './app-store.ts'

/** A record to write, or with null to remove. */
interface Edit {
  file: string
  text: string | null
  byApp?: boolean
}

const restart = 'after you quit and restart the Claude desktop app'

const messages = {
  registered: `Its row shows ${restart}.`,
  unregistered: `Its row goes ${restart}. If the app is running, it may write the row back. The transcript is untouched.`,
  'already-listed': 'It is in the sidebar already.',
  'not-listed': 'It is not in the sidebar.',
  'made-by-app': "The Claude app made its row, so that stays. To remove it anyway, use the session's own menu.",
  deleted: 'Its row was deleted in the app, so Baton does not add it again.',
  'other-agent': 'Only Claude Code sessions can be in the sidebar.',
  'no-app': 'The Claude desktop app is not on this machine.',
  'no-account': 'The app has no session list for its account yet. Start one session in its Code tab, then try again.',
  unclear: 'It is not clear which account the app shows. Choose its folder with --folder.',
}
export type SidebarReason = keyof typeof messages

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
  /** The folders to choose from, where it is unclear which one the app shows. */
  choices: string[]
}

export interface SidebarResult extends Pick<SidebarPlan, 'choices'> {
  changed: boolean
  /** That of the first session that changed, else of the first. */
  reason: SidebarReason
  sessions: SidebarOutcome[]
  /** What `sidebar undo` takes. */
  undo: number | null
}

type Decision = { id: string; reason: SidebarReason; edits?: Edit[] }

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
  const outcomes = once.map(({ id, reason, edits }) => {
    const offered = ['registered', 'deleted', 'no-account', 'unclear'].includes(reason)
    const official = offered ? commandLine(platform, officialCommand(id)) : null
    return {
      id,
      title: catalog.get(id)?.title ?? null,
      changed: edits !== undefined,
      reason,
      message: messages[reason],
      official,
    }
  })
  return { outcomes, edits: once.flatMap(({ edits = [] }) => edits), choices }
}

async function toRegister(
  { catalog, machine }: Baton,
  shelf: Shelf | SidebarReason,
  session: Session,
): Promise<Decision> {
  const { id, cwd, title, model } = session
  if (session.agent !== 'claude-code' || session.consulted) return { id, reason: 'other-agent' }
  if (typeof shelf === 'string') return { id, reason: shelf }
  if (shelf.rows.some(({ sessions }) => sessions.includes(id))) return { id, reason: 'already-listed' }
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

export async function planRegister(baton: Baton, names: string[], cwd: string, folder?: string): Promise<SidebarPlan> {
  const { shelf, choices } = shelfFor(baton.machine, folder)
  const decisions: Decision[] = []
  for (const name of names) decisions.push(await toRegister(baton, shelf, await findSession(baton, name, cwd)))
  return planOf(baton, decisions, choices)
}

/** A row can outlive its transcript, so a name is also looked for among the rows. */
async function findSessionId(baton: Baton, shelf: Shelf | SidebarReason, name: string, cwd: string): Promise<string> {
  try {
    return (await findSession(baton, name, cwd)).id
  } catch (error) {
    const rows = typeof shelf === 'string' ? [] : shelf.rows
    const [id, other] = new Set(rows.flatMap(({ session }) => (session?.startsWith(name) ? [session] : [])))
    if (codeOf(error) !== 'no-session' || !id || other) throw error
    return id
  }
}

/** What the journal keeps about a change for good. Release 0.2.0 kept nothing but its edits, which expire. */
interface SidebarRecord {
  written?: string[]
  removed?: string[]
}

/** The records that Baton wrote and has not removed since. */
function listOwnRecords(store: Store): Set<string> {
  const own = new Set<string>()
  for (const { id, state, about } of listEntries<SidebarRecord>(store, 'sidebar').reverse()) {
    if (state === 'undone') continue
    const edits = readEdits(store, id).files
    for (const file of about.removed ?? edits.filter(({ before }) => before).map(fileOf)) own.delete(file)
    for (const file of about.written ?? edits.filter(({ before }) => !before).map(fileOf)) own.add(file)
  }
  return own
}

/** Removes the record alone. A tombstone or release marker would let the transcript be cleaned up, or bar its return. */
export async function planUnregister(
  baton: Baton,
  names: string[],
  cwd: string,
  folder?: string,
  ownOnly = false,
): Promise<SidebarPlan> {
  const { shelf, choices } = shelfFor(baton.machine, folder)
  const own = listOwnRecords(baton.store)
  const decisions: Decision[] = []
  for (const name of names) {
    const id = await findSessionId(baton, shelf, name, cwd)
    const rows = typeof shelf === 'string' ? [] : shelf.rows.filter(({ session }) => session === id)
    const edits = rows
      .map(({ file }) => ({ file, text: null, byApp: !own.has(file) }))
      .filter(({ byApp }) => !(byApp && ownOnly))
    if (edits.length > 0) decisions.push({ id, reason: 'unregistered', edits })
    else if (rows.length > 0) decisions.push({ id, reason: 'made-by-app' })
    else decisions.push({ id, reason: typeof shelf === 'string' ? shelf : 'not-listed' })
  }
  return planOf(baton, decisions, choices)
}

/** Plans, asks if there is something to change, and changes exactly that. */
export function changeSidebar(
  store: Store,
  plan: () => Promise<SidebarPlan>,
  consent: Consent = {},
): Promise<SidebarResult> {
  const linesOf = ({ edits }: SidebarPlan): string[] =>
    edits.map(
      ({ file, text, byApp }) => `${text === null ? 'remove' : 'write'} ${file}${byApp ? ', which the app made' : ''}`,
    )
  async function preview(): Promise<{ fingerprint: string; text: string }> {
    const lines = linesOf(await plan())
    const text = listUnder("This changes the Claude desktop app's session list:", lines, lines.length).join('\n')
    return { fingerprint: fingerprintOf(lines), text }
  }
  return withConsent(consent, preview, async (fingerprint) => {
    const planned = await plan()
    const { outcomes, edits, choices } = planned
    refuseIfChanged(fingerprint, fingerprintOf(linesOf(planned)))
    const files = edits.map(({ file, text }) => ({
      root: dirname(file),
      path: basename(file),
      content: text === null ? undefined : () => [Buffer.from(text)],
    }))
    const about: SidebarRecord = {
      written: edits.flatMap(({ file, text }) => (text === null ? [] : file)),
      removed: edits.flatMap(({ file, text }) => (text === null ? file : [])),
    }
    const head = { id: shortId(8), kind: 'sidebar', session: null, about } as const
    const entry = files.length > 0 ? await withJournal(store, (journal) => journal.apply(head, { files })) : undefined
    const reason = (outcomes.find(({ changed }) => changed) ?? outcomes[0])?.reason ?? 'not-listed'
    return { changed: entry !== undefined, reason, sessions: outcomes, choices, undo: entry?.position ?? null }
  })
}

/** Takes back one register or unregister, by default the newest. */
export function undoSidebar(store: Store, change?: number): Promise<UndoneEntry> {
  return withJournal(store, (journal) => {
    const entry = listEntries(store, 'sidebar').find(
      ({ state, position }) => state !== 'undone' && position === (change ?? position),
    )
    if (!entry) throw new Refusal('nothing-to-undo', 'There is no such change to the sidebar to undo.')
    return journal.undo(entry)
  })
}
