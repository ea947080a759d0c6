import { resolve } from 'node:path'
import type { AgentId } from '../../agents/agent.ts'
import { agents } from '../../agents/index.ts'
import {
  type LaunchSettings,
  parseLaunchSettings,
  type SettingsTable,
  validSettings,
} from '../../agents/launch-settings.ts'
import type { Baton } from '../../catalog/baton.ts'
import type { Session } from '../../catalog/session.ts'
import type { Store } from '../../store/store.ts'
import { readProcessArguments } from '../../system/process-arguments.ts'
import { findSessionInstance, type Instance } from '../../team/instances.ts'
import { findReliefs } from '../../team/reliefs.ts'
import { findNativeId, type NativeSession, readProcessSettings, writeProcessSettings } from '../../team/sessions.ts'

/** What is known of how a session was started. */
export interface SessionSettings {
  agent: AgentId
  settings: LaunchSettings
  /** Whether its command line is known. A transcript shows the mode, but no tool rules or MCP config. */
  commandLineKnown: boolean
  /** Its transcript came from elsewhere. */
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
  const { launchSettings: table, command } = agents[session.agent]
  if (!pid || !table || readProcessSettings(store, session.id).seen?.pid === pid) return
  const found = await readProcessArguments(store.machine, pid)
  if (!found) return writeProcessSettings(store, session, { pid, settings: null })
  const { words, exact } = found
  // Without quoting, a program's path and a script after it would pass for a prompt.
  const program = exact ? 0 : words.findIndex((word) => word.includes(command))
  const parsed = table.isServer?.(words) ? {} : parseLaunchSettings(table, words.slice(Math.max(0, program) + 1), exact)
  writeProcessSettings(store, session, { pid, settings: withAbsolutePaths(table, parsed, session.cwd) })
}

/** The settings with which Baton itself started this instance. */
function launchedWith(store: Store, instance: string | undefined): LaunchSettings | undefined {
  if (!instance) return undefined
  return findReliefs(store, { successor: instance }).find(({ settings }) => settings)?.settings ?? undefined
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
  if (!table) return { agent, settings: {}, commandLineKnown: false, arrived }
  const launched = launchedWith(store, instance ?? (id ? findSessionInstance(store, id)?.id : undefined))
  // A command line does not show the settings that travel in variables.
  const variables = Object.entries(launched ?? {}).filter(([key]) => table.settings[key]?.variable)
  const given = stored?.seen?.settings ? { ...Object.fromEntries(variables), ...stored.seen.settings } : launched
  let recorded = session?.recordedSettings ?? {}
  if (arrived) {
    // Settings in an arrived transcript cannot be trusted. So they are used only to restrict a successor, never to
    // allow more.
    const { addedFolders: _, ...modes } = recorded
    recorded = stored?.seen && ['read', 'ask'].includes(table.accessOf(modes) ?? '') ? modes : {}
  }
  return {
    agent,
    settings: validSettings(table, { ...given, ...recorded }),
    commandLineKnown: given !== undefined,
    arrived,
  }
}

/** The same for an instance, whose process is looked at first if it lives. */
export async function readInstanceSettings({ store, catalog }: Baton, instance: Instance): Promise<SessionSettings> {
  const id = findNativeId(store, instance)
  const session = id ? catalog.get(id) : undefined
  if (session) await recordProcessSettings(store, session, session.pid)
  return readLaunchSettings(store, { agent: instance.agent, id, instance: instance.id }, session)
}
