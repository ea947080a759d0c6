import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { messageOf } from '../system/errors.ts'
import { clearTemporaries, makePrivateFolder, renameFile, temporaryName, unlessMissing } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import { type ProcessSeen, pidExists, processSeen } from '../system/processes.ts'
import type { AgentId } from './agent.ts'
import type { HookEvent } from './hooks.ts'

/** What a session's hooks said last. Kept in a file, since most hooks have no time for the database. */
export interface HookReport {
  agent: AgentId
  kind: HookEvent['kind']
  at: number
  waitingFor?: string
  process?: ProcessSeen
  contextWindow?: number
}

const lifetimeMs = 24 * 60 * 60_000

const folderOf = (machine: Machine): string => join(dataFolder(machine), 'hook-reports')
const fileOf = (machine: Machine, session: string): string =>
  join(folderOf(machine), `${encodeURIComponent(session)}.json`)

/** The sessions that have a report. */
export function listHookReports(machine: Machine): string[] {
  return (unlessMissing(() => readdirSync(folderOf(machine))) ?? [])
    .filter((name) => /^([\w.!~*'()-]|%[\dA-F]{2})+\.json$/.test(name))
    .map((name) => decodeURIComponent(name.slice(0, -'.json'.length)))
}

export function readHookReport(machine: Machine, session: string): HookReport | undefined {
  try {
    const report = JSON.parse(readFileSync(fileOf(machine, session), 'utf8'))
    return typeof report.at === 'number' ? report : undefined
  } catch {
    // It is not flushed to disk, so a crash can leave it empty. The next hook writes it again.
    return undefined
  }
}

function removeOldReports(machine: Machine): void {
  clearTemporaries(folderOf(machine))
  for (const session of listHookReports(machine)) {
    const { at = 0, kind, process } = readHookReport(machine, session) ?? {}
    const mayRun = kind !== 'end' && process && pidExists(process.pid)
    if (machine.now() - at > lifetimeMs && !mayRun) rmSync(fileOf(machine, session), { force: true })
  }
}

/** Never throws, since the hook must still answer. */
export function writeHookReport(machine: Machine, agent: AgentId, event: HookEvent, pid: number | undefined): void {
  // A pid that is slow to find is given only at the start, and the window only with some events.
  const earlier = event.kind === 'start' ? undefined : readHookReport(machine, event.session.id)
  const report: HookReport = {
    agent,
    kind: event.kind,
    at: machine.now(),
    waitingFor: event.kind === 'waiting' ? event.waitingFor : undefined,
    process: pid ? processSeen(machine, pid) : earlier?.process,
    contextWindow: event.contextWindow ?? earlier?.contextWindow,
  }
  const file = fileOf(machine, event.session.id)
  const temporary = temporaryName(file)
  try {
    makePrivateFolder(folderOf(machine))
    writeFileSync(temporary, JSON.stringify(report), { mode: 0o600 })
    renameFile(temporary, file)
    if (event.kind === 'start') removeOldReports(machine)
    clearProblem(machine, 'hook report')
  } catch (error) {
    recordProblem(machine, 'hook report', `A hook could not note that its session runs: ${messageOf(error)}`)
  }
}
