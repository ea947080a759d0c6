// All that Baton knows about the Claude desktop app's store, which is undocumented. The layout follows public reports
// about the versions in `checkedAgainst`, and has not been tried against the running app.

import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { decodeText } from '../system/encoding.ts'
import { unlessMissing } from '../system/files.ts'
import { homeFolder, type Machine, pathsOf } from '../system/machine.ts'

export const checkedAgainst = { app: '1.37937.3', cli: '2.1.358' }

/** The app skips a larger record. */
const maxRecordBytes = 10 * 2 ** 20

/** One row of the sidebar. */
interface SidebarRow {
  file: string
  /** The session that it opens. */
  session: string | undefined
  /** Every session that it stands for, with those before a `/clear`. */
  sessions: string[]
  title: string | undefined
  archived: boolean
  activeAt: number
}

/** The rows of one account in one organisation, whatever their project. */
export interface Shelf {
  folder: string
  rows: SidebarRow[]
}

const listNames = (folder: string): string[] => unlessMissing(() => readdirSync(folder)) ?? []

const listSubfolders = (folder: string): string[] =>
  listNames(folder)
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())

/** Where the app may keep its data. On Windows the packaged app's folder comes first. */
export function appFolders(machine: Machine, list = listNames): string[] {
  const { env, platform } = machine
  const { join } = pathsOf(machine)
  const home = homeFolder(machine)
  const both = (parent: string): string[] => [join(parent, 'Claude'), join(parent, 'Claude-3p')]
  if (platform === 'darwin') return both(join(home, 'Library', 'Application Support'))
  if (platform !== 'win32') return both(env.XDG_CONFIG_HOME || join(home, '.config'))
  const local = env.LOCALAPPDATA || join(home, 'AppData', 'Local')
  const packages = list(join(local, 'Packages')).filter((name) => name.startsWith('Claude_'))
  return [
    ...packages.flatMap((name) => both(join(local, 'Packages', name, 'LocalCache', 'Roaming'))),
    ...both(env.APPDATA || join(home, 'AppData', 'Roaming')),
    join(local, 'Claude-3p'),
  ]
}

export const hasApp = (machine: Machine): boolean =>
  appFolders(machine).some(
    (folder) => existsSync(join(folder, 'claude-code-sessions')) || existsSync(join(folder, 'config.json')),
  )

/** Undefined for a file that is missing, zero-filled or otherwise broken. */
function readObject(file: string): Record<string, unknown> | undefined {
  try {
    return statSync(file).size > maxRecordBytes ? undefined : (JSON.parse(decodeText(readFileSync(file))) ?? undefined)
  } catch {
    return undefined
  }
}

export function shelfAt(folder: string): Shelf {
  const rows = listNames(folder).flatMap((name): SidebarRow[] => {
    const file = join(folder, name)
    const stem = name.match(/^local_(.+)\.json$/)?.[1]
    const record = stem ? readObject(file) : undefined
    if (!record) return []
    const { cliSessionId, preClearCliSessionId, priorCliSessionIds, lastActivityAt, isArchived } = record
    const sessions = [stem, cliSessionId, preClearCliSessionId, priorCliSessionIds]
      .flat()
      .filter((id) => typeof id === 'string')
    const session = typeof cliSessionId === 'string' ? cliSessionId : undefined
    const title = typeof record.title === 'string' ? record.title : undefined
    const activeAt = typeof lastActivityAt === 'number' ? lastActivityAt : 0
    return [{ file, session, sessions, title, archived: isArchived === true, activeAt }]
  })
  return { folder, rows }
}

/** The organisations of the signed-in account. Where the app names none, those of every account. */
function candidatesIn(appFolder: string): { folders: string[]; accounts: number } {
  const store = join(appFolder, 'claude-code-sessions')
  // The file also holds sign-in tokens: only this one key is taken from it.
  const signedIn = readObject(join(appFolder, 'config.json'))?.lastKnownAccountUuid
  const accounts = listSubfolders(store).filter(
    (folder) => typeof signedIn !== 'string' || folder === join(store, signedIn),
  )
  return { folders: accounts.flatMap(listSubfolders), accounts: accounts.length }
}

/** The shelf that the app shows: the signed-in account's most recently used. Else the ones to choose from. */
export function shownShelf(machine: Machine): { shelf?: Shelf; choices: string[] } {
  const candidates = appFolders(machine).map(candidatesIn)
  const choices = candidates.flatMap(({ folders }) => folders)
  const usedAt = ({ rows }: Shelf): number => rows.reduce((latest, { activeAt }) => Math.max(latest, activeAt), 0)
  const [first, second] = choices.map(shelfAt).sort((a, b) => usedAt(b) - usedAt(a))
  const unclear =
    candidates.some(({ accounts }) => accounts > 1) || (first && second && usedAt(first) === usedAt(second))
  return { shelf: unclear ? undefined : first, choices }
}

/** The shelves of every account that has signed in to the app. */
export const listShelves = (machine: Machine): Shelf[] =>
  appFolders(machine)
    .flatMap((folder) => listSubfolders(join(folder, 'claude-code-sessions')))
    .flatMap(listSubfolders)
    .map(shelfAt)

export const isListed = ({ rows }: Shelf, session: string): boolean =>
  rows.some(({ sessions }) => sessions.includes(session))

export const wasDeleted = ({ folder }: Shelf, session: string): boolean =>
  existsSync(join(folder, `deleted_${session}`))

/** The app's own deep link gives a record this name too, so the two cannot make two rows. */
export const recordFile = ({ folder }: Shelf, session: string): string => join(folder, `local_${session}.json`)

export interface NewRow {
  id: string
  cwd: string
  /** The repository, where `cwd` is a worktree of it. */
  originCwd: string
  title: string
  model: string | null
  createdAt: number
  activeAt: number
}

/** With no grants and the default permission mode, whatever the session had where it came from. */
export function recordText({ id, cwd, originCwd, title, model, createdAt, activeAt }: NewRow): string {
  return JSON.stringify({
    sessionId: `local_${id}`,
    cliSessionId: id,
    cwd: cwd.normalize('NFC'),
    originCwd: originCwd.normalize('NFC'),
    createdAt,
    lastActivityAt: activeAt,
    lastFocusedAt: activeAt,
    title,
    model: model ?? 'default',
    isArchived: false,
    permissionMode: 'default',
    remoteMcpServersConfig: [],
    enabledMcpTools: {},
    alwaysAllowedReasons: [],
    sessionPermissionUpdates: [],
    spawnSeed: {},
  })
}

/** The official way: it opens the session in the app at once, and needs a Claude account. */
export const officialCommand = (session: string): string[] => ['claude', '--desktop', '--resume', session]
