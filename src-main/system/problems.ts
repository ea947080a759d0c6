import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing, writeFileAtomic } from './files.ts'
import { dataFolder, type Machine } from './machine.ts'
import { redact } from './secrets/redact.ts'

/** A failure of work that nobody was watching. Kept in files, since the database may be what failed. */
export interface Problem {
  source: string
  message: string
  at: number
}

const folderOf = (machine: Machine): string => join(dataFolder(machine), 'problems')
const fileOf = (machine: Machine, source: string): string =>
  join(folderOf(machine), `${encodeURIComponent(source)}.json`)

/** Keeps the latest failure of each source. Never throws: the caller is already handling one failure. */
export function recordProblem(machine: Machine, source: string, message: string): void {
  const problem: Problem = { source, message: redact(message), at: machine.now() }
  try {
    writeFileAtomic(fileOf(machine, source), JSON.stringify(problem))
  } catch {
    process.stderr.write(`baton: ${source}: ${problem.message}\n`)
  }
}

export function clearProblem(machine: Machine, source: string): void {
  rmSync(fileOf(machine, source), { force: true })
}

export function listProblems(machine: Machine): Problem[] {
  const folder = folderOf(machine)
  return (unlessMissing(() => readdirSync(folder)) ?? [])
    .filter((name) => name.endsWith('.json'))
    .flatMap((name) => unlessMissing(() => JSON.parse(readFileSync(join(folder, name), 'utf8')) as Problem) ?? [])
    .sort((a, b) => b.at - a.at)
}

const sessionWork = { checkpoint: 'checkpoint of ', request: 'request for ' }
const retryMs = 30_000

/** The source under which a failure of one session's unattended work is recorded. */
export const sessionSource = (work: keyof typeof sessionWork, session: string): string => sessionWork[work] + session

const isRecent = (machine: Machine, { at }: Problem): boolean => Math.abs(machine.now() - at) < retryMs

/** Whether it is too soon to try again. */
export const hasJustFailed = (machine: Machine, source: string): boolean =>
  listProblems(machine).some((problem) => problem.source === source && isRecent(machine, problem))

/** The sessions whose unattended work failed a while ago. One that has ended changes no more, so only this brings it up. */
export const listSessionsToRetry = (machine: Machine): string[] =>
  listProblems(machine).flatMap((problem) => {
    const prefix = Object.values(sessionWork).find((start) => problem.source.startsWith(start))
    return prefix && !isRecent(machine, problem) ? problem.source.slice(prefix.length) : []
  })
