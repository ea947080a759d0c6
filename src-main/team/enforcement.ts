import { existsSync } from 'node:fs'
import { isCommand } from '../agents/command.ts'
import { findHookObstacle, type HookObstacle } from '../agents/hook-obstacle.ts'
import { readHookReport } from '../agents/hook-reports.ts'
import { agents } from '../agents/index.ts'
import { currentProfile, listProfiles, profileLabel } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Store } from '../store/store.ts'
import { pathWithin, realPath } from '../system/files.ts'
import type { Instance } from './instances.ts'
import { createStatusReader } from './leases.ts'
import { findKnownSession, findSessionProfile, type NativeSession } from './sessions.ts'

const silent: HookObstacle = {
  code: 'silent',
  message: "No hook of Baton's has reported from it. Restart it, so that it loads them.",
}

/**
 * Undefined if Baton's hooks run in this session. Settings alone do not show that: a process may have started before
 * set-up, or with a flag that turns hooks off. So a session that `mayRun` must also have been heard from.
 */
export async function findSessionObstacle(
  store: Store,
  session: NativeSession,
  mayRun = true,
): Promise<HookObstacle | undefined> {
  const obstacle = await findHookObstacle(store.machine, findSessionProfile(store, session), session.cwd)
  if (obstacle || !mayRun) return obstacle
  const hasReported = readHookReport(store.machine, session.id) ?? findKnownSession(store, session.id)?.configFolder
  return hasReported ? undefined : silent
}

/** The same for an instance, whose session may not have started yet. */
export function findInstanceObstacle(
  store: Store,
  { agent, session, cwd }: Instance,
  mayRun = true,
): Promise<HookObstacle | undefined> {
  if (isCommand({ agent }))
    return Promise.resolve({ code: 'no-hooks', message: 'Baton has no hooks in a command profile.' })
  const known = session ? findKnownSession(store, session) : undefined
  if (!known) return findHookObstacle(store.machine, currentProfile(store.machine, agent), cwd)
  return findSessionObstacle(store, { agent, id: known.nativeId, file: known.file, cwd }, mayRun)
}

/** Says that nothing holds a replaced instance down, where that is so and it may still run. */
export async function findUnfenced(store: Store, instance: Instance): Promise<string | undefined> {
  const status = createStatusReader(store)(instance)
  if (['killed', 'stopped'].includes(status.liveness) || !(instance.session || isCommand(instance))) return undefined
  const obstacle = await findInstanceObstacle(store, instance)
  const wakes = agents[instance.agent].wakesAfterLimit
    ? ' If a usage limit stopped it, it goes on by itself at the reset.'
    : ''
  return obstacle && `Nothing will stop or tell ${instance.id}, so close it yourself.${wakes} ${obstacle.message}`
}

/** An agent's profile, or one running session, whose edits the claims of a worktree do not stop. */
export interface Unstopped extends HookObstacle {
  worktree: string
  who: string
  session: string | null
}

export async function listUnstopped({ store, catalog, machine }: Baton, worktrees: string[]): Promise<Unstopped[]> {
  if (worktrees.length === 0) return []
  const profiles = listProfiles(machine)
  const running = catalog.list({ running: true }).filter((session) => session.cwd && isRunning(session))
  const found: Unstopped[] = []
  for (const worktree of worktrees) {
    const here = running.filter(({ cwd }) => pathWithin(worktree, realPath(cwd)) !== undefined)
    for (const profile of profiles.filter(({ folder }) => existsSync(folder))) {
      const label = profileLabel(machine, profile, profiles)
      const obstacle = await findHookObstacle(machine, profile, worktree)
      if (obstacle) found.push({ ...obstacle, worktree, who: label, session: null })
      for (const session of obstacle ? [] : here.filter((one) => one.profile === profile.name)) {
        const own = await findSessionObstacle(store, session)
        if (own) found.push({ ...own, worktree, who: `${label} session ${session.id}`, session: session.id })
      }
    }
  }
  return found
}
