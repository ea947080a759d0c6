import { appendFileSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join, sep } from 'node:path'
import type { AgentId } from '../agents/agent.ts'
import type { HookEvent } from '../agents/hooks.ts'
import { type Edit, listIndexedEdits } from '../catalog/editors.ts'
import type { Store } from '../store/store.ts'
import { makePrivateFolder, unlessMissing } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { day } from '../system/time.ts'
import { locateFile } from '../system/worktree.ts'

/**
 * The catalog can be two minutes behind a turn, so each session's hook also logs what it edits. `seen` are the other
 * sessions that were found in that file, of which it is not told again.
 */
interface Logged extends Edit {
  seen: string[]
}

const folderOf = (machine: Machine): string => join(dataFolder(machine), 'edits')
const logOf = (machine: Machine, session: string): string => join(folderOf(machine), encodeURIComponent(session))
const heldFor = (machine: Machine, session: string): string => `${logOf(machine, session)}.held`

const listLogs = (machine: Machine): string[] =>
  (unlessMissing(() => readdirSync(folderOf(machine))) ?? []).map((name) => join(folderOf(machine), name))

const readText = (file: string): string => unlessMissing(() => readFileSync(file, 'utf8')) ?? ''

function append(machine: Machine, file: string, line: string): void {
  makePrivateFolder(folderOf(machine))
  appendFileSync(file, `${line}\n`, { mode: 0o600 })
}

function listLoggedEdits(machine: Machine, name: string): Logged[] {
  const ending = JSON.stringify(name).slice(1)
  const lines = listLogs(machine).flatMap((file) => {
    const text = readText(file)
    return text.includes(ending) ? text.split('\n').filter((line) => line.includes(ending)) : []
  })
  return lines.flatMap((line) => {
    try {
      return JSON.parse(line)
    } catch {
      // Another hook is writing it just now.
      return []
    }
  })
}

/** Logs the edit. Returns who else is in its files, if this session has not been told of them. */
export async function noteEdit(
  store: Store,
  agent: AgentId,
  { id, cwd }: HookEvent['session'],
  files: string[],
): Promise<string | undefined> {
  const { machine } = store
  const notices: string[] = []
  for (const place of files.flatMap((file) => locateFile(machine, file, cwd) ?? [])) {
    const name = sep + place.inner.replaceAll('/', sep)
    const logged = listLoggedEdits(machine, name)
    const own = logged.filter(({ session, path }) => session === id && path === place.file)
    const known = new Set([id, ...own.flatMap(({ seen }) => seen)])
    const others = [...logged, ...listIndexedEdits(machine, name, id, machine.now() - day)].filter(
      ({ session, path }) =>
        !known.has(session) && path.endsWith(name) && locateFile(machine, path, cwd)?.key === place.key,
    )
    if (own.length > 0 && others.length === 0) continue
    const entry: Logged = { agent, session: id, path: place.file, seen: others.map(({ session }) => session) }
    append(machine, logOf(machine, id), JSON.stringify(entry))
    if (others.length > 0)
      notices.push(...(await import('./overlap-notice.ts')).describeOthers(store, id, place, others))
  }
  return notices.join('\n') || undefined
}

/** For an agent that takes no context before an edit, and so is told just after it. */
export const holdNotice = (machine: Machine, session: string, notice: string): void =>
  append(machine, heldFor(machine, session), notice)

export function takeHeldNotice(machine: Machine, session: string): string | undefined {
  const notice = readText(heldFor(machine, session)).trim()
  if (notice) rmSync(heldFor(machine, session), { force: true })
  return notice || undefined
}

/** Removes the log of a session that has ended, and any that is a day old. */
export function dropEditLogs(machine: Machine, ended: string): void {
  for (const file of listLogs(machine)) {
    const isOld = machine.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > day
    if (isOld || [logOf(machine, ended), heldFor(machine, ended)].includes(file)) rmSync(file, { force: true })
  }
}
