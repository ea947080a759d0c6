import type { AgentId } from '../agents/agent.ts'
import type { LaunchSettings } from '../agents/launch-settings.ts'
import {
  currentProfile,
  listProfiles,
  type Profile,
  profileAt,
  profileOfFile,
  rememberProfile,
} from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import type { Store } from '../store/store.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { sha256 } from '../system/hash.ts'

/** A session as its agent names it on this machine. A catalog row is one. */
export interface NativeSession {
  agent: AgentId
  id: string
  file: string | null
  cwd: string
}

/** A session that the team's state refers to. It outlives its transcript. */
export interface KnownSession {
  /** Baton's own id, the same on every machine. */
  id: string
  agent: AgentId
  nativeId: string
  file: string | null
  cwd: string
  /** These three are known only where a hook reported them. */
  configFolder: string | null
  pid: number | null
  pidStart: string | null
}

/** By Baton's id, or by any id that an agent has given the session. */
export function findKnownSession(store: Store, id: string): KnownSession | undefined {
  return store.get<KnownSession>(
    `SELECT id, agent, native_id AS nativeId, file, cwd, config_folder AS configFolder, pid, pid_start AS pidStart
     FROM sessions WHERE id = coalesce((SELECT session FROM aliases WHERE alias = @id), @id)`,
    { id },
  )
}

/** Derived from the agent's id, so that two machines which see a session independently give it the same id. */
export function batonIdOf({ agent, id }: Pick<NativeSession, 'agent' | 'id'>): string {
  return `b-${sha256(`${agent}/${id}`).slice(0, 20)}`
}

/** Baton's record of a session, made if it is new. */
export function ensureSession(store: Store, session: NativeSession): KnownSession {
  const known = findKnownSession(store, session.id)
  if (!known) {
    // Remember its profile, so that the session can be found later from any other profile's shell.
    const profile = session.file && profileOfFile(listProfiles(store.machine), session.agent, session.file)
    if (profile) rememberProfile(store.machine, profile)
    return adopt(store, batonIdOf(session), session)
  }
  if (!session.file || session.file === known.file || session.id !== known.nativeId) return known
  store.run('UPDATE sessions SET file = ? WHERE id = ?', session.file, known.id)
  return { ...known, file: session.file }
}

/** Records that the session with Baton's id `id` now lives here as `session`. Its earlier ids stay as aliases. */
export function adopt(store: Store, id: string, session: NativeSession): KnownSession {
  return store.write(() => {
    store.run(
      `INSERT INTO sessions (id, agent, native_id, file, cwd) VALUES (@id, @agent, @nativeId, @file, @cwd)
       ON CONFLICT (id) DO UPDATE SET native_id = @nativeId, file = @file, cwd = @cwd, moved_notice = NULL`,
      { id, agent: session.agent, nativeId: session.id, file: session.file, cwd: session.cwd },
    )
    store.insert('aliases', { alias: session.id, session: id }, 'REPLACE')
    return findKnownSession(store, id) as KnownSession
  })
}

/** The profile that a session runs in: as its hook reported it, else where its transcript lies, else the current one. */
export function findSessionProfile(
  store: Store,
  { agent, id, file }: Omit<NativeSession, 'cwd'>,
  profiles = listProfiles(store.machine),
): Profile {
  const { machine } = store
  const reported = store.isNew ? undefined : findKnownSession(store, id)?.configFolder
  if (reported)
    return profiles.find((one) => one.agent === agent && one.folder === reported) ?? profileAt(machine, agent, reported)
  return profileOfFile(profiles, agent, file ?? '') ?? currentProfile(machine, agent)
}

/** The launch settings that a process was seen with. */
export interface ProcessSettings {
  pid: number
  /** Null where its command line does not tell. */
  settings: LaunchSettings | null
}

/** `arrived`: its transcript came from another machine. */
export function readProcessSettings(store: Store, id: string): { seen?: ProcessSettings; arrived: boolean } {
  const sql = 'SELECT process_settings AS seen, arrived FROM sessions WHERE id = ?'
  const row = store.get<{ seen: string | null; arrived: number }>(sql, findKnownSession(store, id)?.id ?? id)
  return { seen: row?.seen ? JSON.parse(row.seen) : undefined, arrived: Boolean(row?.arrived) }
}

export function writeProcessSettings(store: Store, session: NativeSession, seen: ProcessSettings): void {
  store.write(() =>
    store.run(
      'UPDATE sessions SET process_settings = ? WHERE id = ?',
      JSON.stringify(seen),
      ensureSession(store, session).id,
    ),
  )
}

/** Keeps what a hook said of the session's profile and process. */
export function recordHookFacts(
  store: Store,
  id: string,
  facts: Pick<KnownSession, 'configFolder' | 'pid' | 'pidStart'>,
): void {
  store.update('sessions', facts, { id })
}

/** `due`: its next prompt asks the agent to write a handoff. `made`: it has been asked. */
type HandoffRequest = 'due' | 'made' | null

/** Returns false, and takes no write lock, if the request was not in the state `from`. */
export function changeHandoffRequest(store: Store, id: string, from: HandoffRequest, to: HandoffRequest): boolean {
  if (!store.get('SELECT 1 FROM sessions WHERE id = ? AND handoff_request IS ?', id, from)) return false
  return store.update('sessions', { handoffRequest: to }, { id, handoffRequest: from }) > 0
}

/** Those of these agents' ids that Baton has a session for. */
export function findKnownIds(store: Store, ids: string[]): Set<string> {
  const sql = 'SELECT alias FROM aliases WHERE alias IN (SELECT value FROM json_each(?))'
  return new Set(store.all<{ alias: string }>(sql, JSON.stringify(ids)).map(({ alias }) => alias))
}

export function markArrived(store: Store, { id }: KnownSession): void {
  store.run('UPDATE sessions SET arrived = 1 WHERE id = ?', id)
}

/** What the agent has yet to be told about where its session now is. Another `adopt` drops it. */
export const readMovedNotice = (store: Store, id: string): string | undefined =>
  store.get<{ text: string | null }>('SELECT moved_notice AS text FROM sessions WHERE id = ?', id)?.text ?? undefined

export function setMovedNotice(store: Store, id: string, movedNotice: string | null): void {
  store.update('sessions', { movedNotice }, { id })
}

export const listSessionFolders = (store: Store): { id: string; cwd: string }[] =>
  store.all('SELECT id, cwd FROM sessions')

export function moveSession(store: Store, id: string, cwd: string): void {
  store.update('sessions', { cwd }, { id })
}

/** The session that a person named: by the agent's id, a unique start of it, a path, Baton's id or an earlier id. */
export async function findSession(baton: Baton, name: string, cwd: string): Promise<Session> {
  const session = await findSessionOrCopy(baton, name, cwd)
  if (!session.kept) return session
  throw new Refusal(
    'no-session',
    `Its agent has deleted session ${session.id}. Baton kept it: resume it to restore it.`,
  )
}

/** As `findSession`, but for reading, where Baton's copy of a session that its agent deleted will do. */
export async function findSessionOrCopy({ store, catalog }: Baton, name: string, cwd: string): Promise<Session> {
  // Making the database costs several flushes to disk, and a new one knows no session.
  const known = store.isNew ? undefined : findKnownSession(store, name)
  try {
    return await catalog.find(known?.nativeId ?? name, cwd)
  } catch (error) {
    if (codeOf(error) !== 'no-session' || !known?.file) throw error
    // It may lie under a config folder that this process does not look in.
    const atPath = await catalog.find(known.file, cwd).catch(() => undefined)
    if (atPath?.id !== known.nativeId) throw error
    return atPath
  }
}

/** When Baton first ran on this machine. Sessions that stopped before then get no automatic request or checkpoint. */
export function readFirstLaunch(store: Store): number {
  return (store.get<{ at: number }>('SELECT at FROM first_launch') as { at: number }).at
}

export function findNativeId(store: Store, { session }: { session: string | null }): string | null {
  return (session && findKnownSession(store, session)?.nativeId) ?? null
}
