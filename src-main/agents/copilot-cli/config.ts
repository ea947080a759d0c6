import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing } from '../../system/files.ts'
import { type Machine, pathsOf } from '../../system/machine.ts'
import { isAlive } from '../../system/processes.ts'
import type { Presence } from '../agent.ts'
import { tolerating } from '../folders.ts'
import { movableFolder } from '../launch.ts'

export const config = movableFolder('COPILOT_HOME', '.copilot')

/** It has a folder for each session, named by its id. */
export const sessionsFolder = (machine: Machine): string =>
  pathsOf(machine).join(config.folder(machine), 'session-state')

/** A subagent has ids too, but no folder. */
export const isSession = (machine: Machine, id: string): boolean => existsSync(join(sessionsFolder(machine), id))

/** An open session has a file `inuse.<pid>.lock`, which only a kill leaves behind. */
function readPresence(machine: Machine, session: string): Presence[] {
  const folder = join(sessionsFolder(machine), session)
  const locks = (tolerating(folder, [], () => readdirSync(folder)) ?? []).flatMap((name) => {
    const pid = Number(/^inuse\.(\d+)\.lock$/.exec(name)?.[1])
    const at = pid && unlessMissing(() => statSync(join(folder, name)).mtimeMs)
    return at ? [{ pid, at }] : []
  })
  const pid = locks.find((lock) => isAlive(machine, lock))?.pid
  if (pid) return [{ session, liveness: 'running', pid }]
  return locks.length > 0 ? [{ session, liveness: 'killed' }] : []
}

export function listPresences(machine: Machine): Presence[] {
  const folder = sessionsFolder(machine)
  return (tolerating(folder, [], () => readdirSync(folder)) ?? []).flatMap((id) => readPresence(machine, id))
}
