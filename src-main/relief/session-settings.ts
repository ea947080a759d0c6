import { resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { AgentId } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import {
  type LaunchSettings,
  parseLaunchSettings,
  type SettingsTable,
  validSettings,
} from '../agents/launch-settings.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import type { Store } from '../store/store.ts'
import { readProcessArguments } from '../system/process-arguments.ts'
import { findSessionInstance, type Instance } from '../team/instances.ts'
import { findReliefs } from '../team/reliefs.ts'
import { findNativeId, type NativeSession, readProcessSettings, writeProcessSettings } from '../team/sessions.ts'

/** The known facts of how a session was started. */
export interface SessionSettings {
  agent: AgentId
  settings: LaunchSettings
  /** The flags on its command line that Baton does not know. Null if that was never seen: a transcript shows only the mode. */
  unknownFlags: string[] | null
  /** The session's transcript came from elsewhere. */
  arrived: boolean
}

export const isJson = (value: string): boolean => value.trimStart().startsWith('{')

/** A successor may start in another folder. */
export function withAbsolutePaths(table: SettingsTable, settings: LaunchSettings, cwd: string): LaunchSettings {
  const entries = Object.entries(settings).map(([key, values]) => [
    key,
    values.map((value) => (table.settings[key]?.isPath && !isJson(value) ? resolve(cwd, value) : value)),
  ])
  return Object.fromEntries(entries)
}

/** Keeps what a living process was started with, for when it is gone. Each process is looked at once. */
export async function recordProcessSettings(
  store: Store,
  session: NativeSession,
  pid: number | null | undefined,
): Promise<void> {
  const table = agents[session.agent].launchSettings
  if (!pid || !table || readProcessSettings(store, session.id).seen?.pid === pid) return
  const found = await readProcessArguments(store.machine, pid)
  if (!found) return writeProcessSettings(store, session, { pid, settings: null })
  const settings = withAbsolutePaths(
    table,
    parseCommandLine(session.agent, table, found.words, found.exact),
    session.cwd,
  )
  writeProcessSettings(store, session, { pid, settings })
}

function parseCommandLine(agent: AgentId, table: SettingsTable, words: string[], exact: boolean): LaunchSettings {
  // The flags before a script's name are its runtime's.
  const program = words.findIndex((word) => !word.startsWith('-') && word.includes(agents[agent].command))
  return table.isServer?.(words) ? {} : parseLaunchSettings(table, words.slice(Math.max(0, program) + 1), exact)
}

/** The settings of a session's process. Where Baton started the process, those from which it made the command line. */
function findGiven(
  store: Store,
  agent: AgentId,
  table: SettingsTable,
  instance?: string,
  seen?: LaunchSettings | null,
): LaunchSettings | undefined {
  const relief = instance ? findReliefs(store, { successor: instance }).find(({ settings }) => settings) : undefined
  if (!relief?.settings) return seen ?? undefined
  const launched = relief.launch && parseCommandLine(agent, table, relief.launch.argv, true)
  if (!seen || isDeepStrictEqual(seen, launched)) return relief.settings
  const unseen = Object.entries(relief.settings).filter(([key]) => table.settings[key]?.flags.length === 0)
  return { ...Object.fromEntries(unseen), ...seen }
}

/** The command line's settings, overlaid with the transcript's, which follow what was changed during the session. */
export function readLaunchSettings(
  store: Store,
  { agent, id, instance }: { agent: AgentId; id: string | null; instance?: string },
  session: Session | undefined,
): SessionSettings {
  const table = agents[agent].launchSettings
  const stored = id ? readProcessSettings(store, id) : undefined
  const arrived = Boolean(stored?.arrived || (session && session.profile === null))
  if (!table) return { agent, settings: {}, unknownFlags: null, arrived }
  const own = instance ?? (id ? findSessionInstance(store, id)?.id : undefined)
  const given = findGiven(store, agent, table, own, stored?.seen?.settings)
  let recorded = session?.recordedSettings ?? {}
  if (arrived) {
    // Settings in an arrived transcript cannot be trusted. So they are used only to restrict a successor, never to
    // allow more.
    const { addedFolders: _, ...modes } = recorded
    const access = table.accessOf(modes)
    recorded = access === 'read' || (access === 'ask' && stored?.seen) ? table.forAccess[access] : {}
  }
  return {
    agent,
    settings: validSettings(table, { ...given, ...recorded }),
    unknownFlags: given || (table.recordsPermissions && !arrived) ? (given?.unknownFlags ?? []) : null,
    arrived,
  }
}

/** The same for an instance, whose process is looked at first if it lives. */
export async function readInstanceSettings({ store, catalog }: Baton, instance: Instance): Promise<SessionSettings> {
  const id = findNativeId(store, instance)
  // Until a copy has started, its transcript shows its predecessor's settings.
  const session = id && instance.state !== 'starting' ? catalog.get(id) : undefined
  if (session) await recordProcessSettings(store, session, session.pid)
  return readLaunchSettings(store, { agent: instance.agent, id, instance: instance.id }, session)
}
