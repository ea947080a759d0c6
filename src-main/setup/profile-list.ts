import { existsSync } from 'node:fs'
import { commandText, readCommand } from '../agents/command.ts'
import { currentProfile, listCommandProfiles, listProfiles, type Profile } from '../agents/profiles.ts'
import type { Machine } from '../system/machine.ts'

export interface ProfileRow extends Pick<Profile, 'name' | 'agent'> {
  /** Null for a command profile, which has a `command`. */
  folder: string | null
  command?: string
  /** Whether this environment selects it. */
  current: boolean
}

/** Leaves out the usual folders of agents that were never run here. */
export function listProfileRows(machine: Machine): ProfileRow[] {
  const folders = listProfiles(machine)
    .map(({ name, agent, folder }) => ({ name, agent, folder, current: currentProfile(machine, agent).name === name }))
    .filter(({ folder, current }) => !current || existsSync(folder))
  const commands = listCommandProfiles(machine).map(({ name, agent }) => {
    const command = commandText(machine, readCommand(machine, name) ?? []) || 'Damaged: add it again'
    return { name, agent, folder: null, command, current: false }
  })
  return [...folders, ...commands]
}

/** `notes` has an entry for each row, which goes on a line below it. */
export function profilesText(rows: ProfileRow[], notes: string[] = []): string {
  const width = Math.max(...rows.map(({ name }) => name.length))
  const lines = rows.map(
    ({ name, agent, folder, command }) => `${name.padEnd(width)}  ${agent.padEnd(11)}  ${command ?? folder}`,
  )
  const noted = lines.map((line, index) => (notes[index] ? `${line}\n${' '.repeat(width)}  ${notes[index]}` : line))
  return noted.join('\n') || 'No agent has a config folder here yet. `baton profiles add AGENT FOLDER` names one.'
}
