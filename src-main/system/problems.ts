import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing, writeFileAtomic } from './files.ts'
import { dataFolder, type Machine } from './machine.ts'
import { redact } from './secrets.ts'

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
