import type { AgentId } from '../agents/agent.ts'
import { limitEnd } from '../agents/limits.ts'
import { profileOfFile } from '../agents/profiles.ts'
import { realPath } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { remembering } from '../system/remembering.ts'
import { locateFolder } from '../system/worktree.ts'
import { isListed } from './indexing/refresh.ts'
import { isKept } from './kept.ts'
import { isRunning, LivenessCheck, sessionStatus } from './liveness.ts'
import type { RunState, Session, Summary } from './session.ts'
import type { CatalogDatabase } from './tables/database.ts'
import type { TranscriptRow } from './tables/transcripts.ts'
import {
  countByFolder,
  countBySource,
  eachSessionRow,
  listRowsThatMayRun,
  listSubagentRows,
  summaryIn,
} from './tables/transcripts.ts'

export interface SessionFilter {
  /** Only sessions in this folder or below it. */
  folder?: string
  /** Only sessions in this folder's project, in any of its worktrees. */
  project?: string
  /** Only sessions that changed at this time or later. */
  since?: number
  hiddenFolders?: string[]
  agent?: AgentId
  /** Only sessions that run, or whose turn has stalled. */
  running?: boolean
  limit?: number
}

const comparable = (folder: string): string => `${folder.normalize('NFC').replaceAll('\\', '/').replace(/\/$/, '')}/`

/** Tells whether a session's folder is one of these or below one, whichever way their names are spelt. */
export function within(folders: string[]): (cwd: string) => boolean {
  const starts = folders.filter(Boolean).flatMap((folder) => [folder, realPath(folder)].map(comparable))
  return (cwd) => cwd !== '' && starts.some((start) => comparable(cwd).startsWith(start))
}

function inProject(machine: Machine, folder: string): (cwd: string) => boolean {
  const { root } = locateFolder(machine, folder)
  const isBelow = within([root])
  const known = new Map<string, boolean>()
  return (cwd) => {
    if (!known.has(cwd)) known.set(cwd, isBelow(cwd) || (cwd !== '' && locateFolder(machine, cwd).root === root))
    return known.get(cwd) === true
  }
}

/** Tells whether a session's row is listed and passes a filter, leaving aside whether it runs. */
export function rowFilter(
  machine: Machine,
  { folder, project, agent, since = 0, hiddenFolders = [] }: SessionFilter,
): (row: TranscriptRow) => boolean {
  const isHidden = within(hiddenFolders)
  const tests = [
    ...(hiddenFolders.length > 0 ? [(cwd: string) => !isHidden(cwd)] : []),
    ...(folder ? [within([folder])] : []),
    ...(project ? [inProject(machine, project)] : []),
  ]
  return (row) =>
    (!agent || row.agent === agent) &&
    row.updatedAt >= since &&
    isListed(machine, row.source) &&
    tests.every((test) => test(summaryIn(row).session.cwd))
}

const atRest = { liveness: 'stopped', waitingFor: null, stalled: false, pid: null } as const

/** A time in the future comes from a machine with a wrong clock, so the file's time is used instead. */
const lastRecordOf = ({ updatedAt }: TranscriptRow, { lastRecordAt }: Summary, now: number): number =>
  lastRecordAt !== null && lastRecordAt <= now ? lastRecordAt : updatedAt

function activityOf(database: CatalogDatabase, row: TranscriptRow, summary: Summary, check: LivenessCheck): RunState {
  const { id, agent } = row
  const observed = { agent, id, ending: summary.session.ending, lastRecordAt: lastRecordOf(row, summary, check.now) }
  const activity = check.of(observed)
  if (!activity.stalled) return activity
  // A session writes nothing while its subagents work, so their records count as signs of life.
  const times = listSubagentRows(database, row).map((subagent) =>
    lastRecordOf(subagent, summaryIn(subagent), check.now),
  )
  return check.of({ ...observed, lastRecordAt: Math.max(observed.lastRecordAt, ...times) })
}

export function buildSession(database: CatalogDatabase, row: TranscriptRow, check: LivenessCheck): Session {
  const { id, agent, source, file, bytes, updatedAt } = row
  const summary = summaryIn(row)
  const { session } = summary
  const consulted = source !== '' && isListed(check.machine, source)
  const activity = consulted ? { ...atRest, lastSignAt: updatedAt } : activityOf(database, row, summary, check)
  const lastRecordAt = lastRecordOf(row, summary, check.now)
  const limitedUntil = session.ending.kind === 'usage-limit' ? limitEnd(session.ending.resetsAt, lastRecordAt) : null
  const status = consulted ? 'ended' : sessionStatus(activity, limitedUntil, check.now)
  const changed = new Date(updatedAt).toISOString()
  const profile = profileOfFile(check.profiles, agent, file)?.name ?? null
  return {
    id,
    agent,
    profile,
    ...session,
    status,
    ...activity,
    updatedAt: changed,
    lastRecordAt,
    limitedUntil,
    file,
    bytes,
    consulted,
    kept: isKept(source),
  }
}

/** Running sessions first, then the latest. With a limit, it looks at no more rows than it must. */
export function listSessions(database: CatalogDatabase, machine: Machine, filter: SessionFilter): Session[] {
  const { running, limit = Number.POSITIVE_INFINITY } = filter
  const passes = rowFilter(machine, filter)
  const check = new LivenessCheck(machine)
  const sessions = new Map<string, Session>()

  const comesFirst = (session: Session): boolean =>
    running ? isRunning(session) || session.stalled : session.status === 'live' || session.status === 'idle'

  function add(row: TranscriptRow, onlyRunning: boolean): void {
    if (sessions.has(row.id) || !passes(row)) return
    const session = buildSession(database, row, check)
    if (!onlyRunning || comesFirst(session)) sessions.set(row.id, session)
  }

  for (const row of listRowsThatMayRun(database, check.candidates())) add(row, true)
  for (const row of running ? [] : eachSessionRow(database)) {
    if (sessions.size >= limit) break
    add(row, false)
  }
  return [...sessions.values()].slice(0, limit)
}

export function countSessions(database: CatalogDatabase, machine: Machine): number {
  return countBySource(database).reduce(
    (sum, { source, sessions }) => sum + (isListed(machine, source) ? sessions : 0),
    0,
  )
}

export interface Project {
  /** Its repository's main checkout, or else the folder itself. */
  root: string
  sessions: number
}

export function listProjects(database: CatalogDatabase, machine: Machine, hiddenFolders: string[]): Project[] {
  const isHidden = within(hiddenFolders)
  const folders = countByFolder(database).filter(
    ({ source, cwd }) => cwd && isListed(machine, source) && !isHidden(cwd),
  )
  const rootOf = remembering((cwd: string) => locateFolder(machine, cwd).root)
  return [...Map.groupBy(folders, ({ cwd }) => rootOf(cwd))].map(([root, own]) => ({
    root,
    sessions: own.reduce((sum, { sessions }) => sum + sessions, 0),
  }))
}
