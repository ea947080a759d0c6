import { existsSync } from 'node:fs'
import { currentProfile, listProfiles, type Profile } from '../agents/profiles.ts'
import type { Machine } from '../system/machine.ts'

export interface ProfileRow extends Omit<Profile, 'selector'> {
  /** Whether this environment selects it. */
  current: boolean
}

/** Leaves out the usual folders of agents that were never run here. */
export function listProfileRows(machine: Machine): ProfileRow[] {
  return listProfiles(machine)
    .map(({ name, agent, folder }) => ({ name, agent, folder, current: currentProfile(machine, agent).name === name }))
    .filter(({ folder, current }) => !current || existsSync(folder))
}

export function profilesText(rows: ProfileRow[]): string {
  const width = Math.max(...rows.map(({ name }) => name.length))
  const lines = rows.map(({ name, agent, folder }) => `${name.padEnd(width)}  ${agent.padEnd(11)}  ${folder}`)
  return lines.join('\n') || 'No agent has a config folder here yet. `baton profiles add AGENT FOLDER` names one.'
}
