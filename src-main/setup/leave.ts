import { existsSync, readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { agents } from '../agents/index.ts'
import { inProfile, listProfiles, type Profile, profileLabel } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { listKeptSessions } from '../catalog/kept.ts'
import { listCheckpoints } from '../checkpoints/records.ts'
import { size } from '../checkpoints/wording.ts'
import { listPendingWork } from '../checkpoints/work/pending.ts'
import { listInstalls } from '../install/imports.ts'
import { readSettings, writeSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { readState } from '../sync/tables/state.ts'
import { nameOfTarget } from '../sync/transport/transport.ts'
import { autostartFile } from '../system/autostart.ts'
import { messageOf } from '../system/errors.ts'
import { unlessMissing } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { count, oneLine } from '../system/text.ts'
import { findKnownSession } from '../team/sessions.ts'
import { readWiring } from './parts.ts'
import { applySetup, planSetup, type SetupChange } from './setup.ts'

export interface LeavePlan {
  /** Those whose settings can be read. */
  profiles: Profile[]
  changes: SetupChange[]
  /** The others, each with its cause. Baton's entries stay in them. */
  failures: string[]
  startsAtLogin: boolean
}

/** One profile with broken settings must not keep Baton in all the others. */
export async function planLeave(store: Store): Promise<LeavePlan> {
  const profiles: Profile[] = []
  const failures: string[] = []
  for (const profile of listProfiles(store.machine)) {
    await planSetup(store, [profile], 'undo').then(
      () => profiles.push(profile),
      (error) => failures.push(`${profileLabel(store.machine, profile)}: ${messageOf(error)}`),
    )
  }
  const startsAtLogin = !store.isNew && readSettings(store).startAtLogin
  return { profiles, changes: await planSetup(store, profiles, 'undo'), failures, startsAtLogin }
}

export async function leave(store: Store, plan: LeavePlan, fingerprint: string | undefined): Promise<LeavePlan> {
  if (store.isNew && plan.changes.length === 0) return plan
  const { changes } = await applySetup(store, plan.profiles, 'undo', fingerprint)
  // The window follows this setting on macOS and Windows, and must not offer set-up again.
  writeSettings(store, { startAtLogin: false, setupOffered: true })
  if (plan.startsAtLogin) rmSync(autostartFile(store.machine), { force: true })
  return { ...plan, changes }
}

function measureFolder(folder: string): number {
  const entries = unlessMissing(() => readdirSync(folder, { recursive: true, withFileTypes: true })) ?? []
  return entries
    .filter((entry) => entry.isFile())
    .reduce(
      (sum, { parentPath, name }) => sum + (statSync(join(parentPath, name), { throwIfNoEntry: false })?.size ?? 0),
      0,
    )
}

/** Something of Baton's that leaving does not remove. */
export interface Remainder {
  /** A folder or a store, where it has one. */
  place: string | null
  what: string
  /** The sessions or entries that it is about. */
  names?: string[]
}

/** The agents wrote these themselves, on the person's say, so they are named and not removed. */
async function findTraces(machine: Machine): Promise<Remainder[]> {
  const traces = listProfiles(machine).map(async (profile) => {
    const { name, hooks } = agents[profile.agent]
    const own = (await readWiring(machine, profile))?.hooks
    const found =
      own && 'groups' in own && (await (await hooks?.())?.listTraces?.(inProfile(machine, profile), own.groups))
    return (found || []).map(({ file, entries }) => ({
      place: file,
      what: `${name}'s note that you trusted Baton's hooks. It runs nothing. Delete these entries to remove it.`,
      names: entries,
    }))
  })
  return (await Promise.all(traces)).flat()
}

export const findRemainders = async (baton: Baton): Promise<Remainder[]> => [
  ...findOwnRemainders(baton),
  ...(await findTraces(baton.machine)),
]

function findOwnRemainders({ store, machine }: Baton): Remainder[] {
  const folder = dataFolder(machine)
  if (!existsSync(folder)) return []
  const all = `Baton's data, ${size(measureFolder(folder))}`
  if (store.isNew) return [{ place: folder, what: `${all}: its index. Delete the folder to remove it.` }]
  const checkpoints = listCheckpoints(store)
  // An agent's database is still there when one of its sessions is gone.
  const kept = new Set(listKeptSessions(store).map(({ checkpoint }) => checkpoint))
  const onlyHere = [...Map.groupBy(checkpoints, ({ session }) => session)]
    .filter(
      ([session, own]) =>
        own.some(({ id }) => kept.has(id)) || !existsSync(findKnownSession(store, session)?.file ?? ''),
    )
    .flatMap(([, [latest]]) => (latest ? `${oneLine(latest.title ?? 'Untitled')} (${latest.nativeId})` : []))
  const marked = checkpoints.filter(({ lostNext }) => lostNext).length
  const waiting = listPendingWork(store).length
  const target = readState(store)?.target
  const installed = listInstalls(store).some(({ state }) => state !== 'undone')
  const remainders: [unknown, string | null, string, string[]?][] = [
    [
      true,
      folder,
      `${all}: claims, notes, handoffs, backups of settings, the index and ${count(checkpoints.length, 'checkpoint')}. Delete the folder to remove it.`,
    ],
    [
      onlyHere.length,
      null,
      `That folder has the only copy on this machine of ${count(onlyHere.length, 'session')}. Export or restore what you want to keep first.`,
      onlyHere,
    ],
    [
      marked,
      null,
      `It has ${count(marked, 'checkpoint')} of work or conversation that vanished afterwards. \`baton checkpoints\` marks them.`,
    ],
    [waiting, null, `It also has the uncommitted work of ${count(waiting, 'session')}, which has not been applied.`],
    [
      target,
      target ? nameOfTarget(target) : null,
      'What this machine sent to the sync store, sealed. `baton sync stop` takes it out.',
    ],
    [
      installed,
      null,
      'Sessions that you imported or restored stay in their agents, with their files, worktrees and sidebar rows.',
    ],
  ]
  return remainders.flatMap(([present, place, what, names]) => (present ? { place, what, names } : []))
}
