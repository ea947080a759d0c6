import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { codeOf, Refusal } from '../system/errors.ts'
import { realPath, unlessMissing, writeFileAtomic } from '../system/files.ts'
import { dataFolder, type Machine, pathsOf } from '../system/machine.ts'
import type { AgentId, Launch, Presence } from './agent.ts'
import { commandFile, isCommand, listCommandNames } from './command.ts'
import { agentIds, agents } from './index.ts'

/** One config folder of an agent, with its own sessions, settings and sign-in. */
export interface Profile {
  name: string
  agent: AgentId
  folder: string
  /** The value of the agent's `configVariable` that selects the folder. Null where the variable must not be set. */
  selector: string | null
}

/** Safe as a file's name and in a shell. */
export const profileName = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,47}$/u

/** One file for each profile, since hooks and the catalog need the list without opening the database. */
export const profilesFolder = (machine: Machine): string => join(dataFolder(machine), 'profiles')
const profileFile = (machine: Machine, name: string): string => join(profilesFolder(machine), `${name}.json`)

/** The machine as the agent sees it in that profile. Pass it to whatever reads or writes the agent's folder. */
export function inProfile(machine: Machine, { agent, selector }: Pick<Profile, 'agent' | 'selector'>): Machine {
  const variable = agents[agent].configVariable
  if ((machine.env[variable] || null) === selector) return machine
  const { [variable]: _, ...others } = machine.env
  const moved = { ...machine, env: selector === null ? others : { ...others, [variable]: selector } }
  // OpenCode's variable would move Baton's own data too.
  if (dataFolder(moved) === dataFolder(machine)) return moved
  return { ...moved, env: { ...moved.env, BATON_HOME: dataFolder(machine) } }
}

const folderSelectedBy = (machine: Machine, agent: AgentId, selector: string | null): string =>
  agents[agent].configFolder(inProfile(machine, { agent, selector }))

function readRemembered(machine: Machine): Profile[] {
  const names = (unlessMissing(() => readdirSync(profilesFolder(machine))) ?? []).filter((name) =>
    name.endsWith('.json'),
  )
  return names.sort().flatMap((file) => {
    const name = file.slice(0, -'.json'.length)
    try {
      const { agent, selector } = JSON.parse(readFileSync(profileFile(machine, name), 'utf8'))
      return [{ name, agent, selector, folder: folderSelectedBy(machine, agent, selector) }]
    } catch {
      // It was removed just now, or is damaged. The profile's next hook writes it again.
      return []
    }
  })
}

const sameName = (a: string, b: string): boolean => a.toLowerCase() === b.toLowerCase()

/** Returns the known profile that the variable's value selects, or a new one that is named after its folder. */
function selectedProfile(machine: Machine, known: Profile[], agent: AgentId, selector: string | null): Profile {
  const folder = folderSelectedBy(machine, agent, selector)
  const own = known.filter((profile) => profile.agent === agent)
  const found = own.find((one) => one.folder === folder) ?? own.find((one) => realPath(one.folder) === realPath(folder))
  if (found) return found
  const base = pathsOf(machine).basename(selector ?? '')
  const words = base.replace(/[^\p{L}\p{M}\p{N}._-]+/gu, '-').replace(/^[^\p{L}\p{N}]+/u, '')
  const stem = [...words].slice(0, 40).join('') || agents[agent].command
  let name = stem
  for (let number = 2; known.some((other) => sameName(other.name, name)); number++) name = `${stem}-${number}`
  return { name, agent, folder, selector }
}

function selectorIn(machine: Machine, agent: AgentId): string | null {
  const value = machine.env[agents[agent].configVariable]
  return value ? pathsOf(machine).resolve(value) : null
}

/** Those that Baton remembers, and those that this environment selects. An agent's selected one comes first. */
export function listProfiles(machine: Machine): Profile[] {
  const known = readRemembered(machine)
  return agentIds.flatMap((agent) => {
    const current = selectedProfile(machine, known, agent, selectorIn(machine, agent))
    if (!known.includes(current)) known.push(current)
    return [current, ...known.filter((profile) => profile.agent === agent && profile !== current)]
  })
}

/** The agent's name, with the profile's where the agent has several. */
export function profileLabel(
  machine: Machine,
  { agent, name }: Pick<Profile, 'agent' | 'name'>,
  known = listProfiles(machine),
): string {
  if (isCommand({ agent })) return name
  const several = known.some((other) => other.agent === agent && other.name !== name)
  return several ? `${agents[agent].name} (${name})` : agents[agent].name
}

/** The one that this environment selects. */
export function currentProfile(machine: Machine, agent: AgentId): Profile {
  return listProfiles(machine).find((profile) => profile.agent === agent) as Profile
}

/** The profile with this folder, whether or not Baton remembers it. Some agents' variable names the folder above. */
export function profileAt(machine: Machine, agent: AgentId, folder: string): Profile {
  if (isCommand({ agent })) return commandProfile(folder)
  const selectors = [selectorIn(machine, agent), null, folder, pathsOf(machine).dirname(folder)]
  const selector = selectors.find((one) => folderSelectedBy(machine, agent, one) === folder)
  return selectedProfile(machine, listProfiles(machine), agent, selector === undefined ? folder : selector)
}

/** It has no config folder. Its name stands in for one, since a relief remembers its profile by that field. */
const commandProfile = (name: string): Profile => ({ name, agent: 'command', folder: name, selector: null })

/** They hold no sessions, so `listProfiles` leaves them out. */
export const listCommandProfiles = (machine: Machine): Profile[] => listCommandNames(machine).map(commandProfile)

export const findProfile = (machine: Machine, name: string): Profile | undefined =>
  [...listProfiles(machine), ...listCommandProfiles(machine)].find((one) => sameName(one.name, name))

export function profileNamed(machine: Machine, name: string): Profile {
  const profile = findProfile(machine, name)
  if (!profile) throw new Refusal('no-profile', `There is no profile "${name}". \`baton profiles\` lists them.`)
  return profile
}

/** The profile whose folder holds a transcript. One profile's folder may lie inside another's. */
export function profileOfFile(profiles: Profile[], agent: AgentId, file: string): Profile | undefined {
  return profiles
    .filter((one) => one.agent === agent && file.startsWith(one.folder) && /[\\/]/.test(file[one.folder.length] ?? ''))
    .sort((a, b) => b.folder.length - a.folder.length)[0]
}

/** Writes nothing if it is remembered already under that name. */
export function rememberProfile(machine: Machine, profile: Profile, name = profile.name): Profile {
  if (isCommand(profile)) return profile
  const { agent, selector, folder } = profile
  const isSame = (other: Profile): boolean => other.agent === agent && other.folder === folder
  const earlier = readRemembered(machine).find(isSame)
  if (earlier?.name === name) return earlier
  const holder = listProfiles(machine).find((other) => sameName(other.name, name) && !isSame(other))
  if (name !== profile.name && listCommandNames(machine).some((other) => sameName(other, name)))
    throw new Refusal('profile-exists', `The name "${name}" belongs to a command profile.`, { field: 'name' })
  if (holder)
    throw new Refusal('profile-exists', `The name "${name}" belongs to the profile in ${holder.folder}.`, {
      field: 'name',
    })
  // The old entry is removed first, because on a case-insensitive disk it may be the same file as the new one.
  if (earlier) forgetProfile(machine, earlier)
  writeFileAtomic(profileFile(machine, name), JSON.stringify({ agent, selector }))
  return { ...profile, name }
}

export function forgetProfile(machine: Machine, profile: Profile): void {
  rmSync((isCommand(profile) ? commandFile : profileFile)(machine, profile.name), { force: true })
}

function readPresences(machine: Machine, profile: Profile): Presence[] {
  try {
    return agents[profile.agent].presences(inProfile(machine, profile))
  } catch (error) {
    // A folder that Baton may not read is reported by the catalog. The other profiles are still used.
    if (codeOf(error) === 'EPERM' || codeOf(error) === 'EACCES') return []
    throw error
  }
}

/** The agent's processes in all its profiles. Of two for one session, the living one comes last. */
export function presencesInProfiles(machine: Machine, agent: AgentId, profiles = listProfiles(machine)): Presence[] {
  return profiles
    .flatMap((profile) => (profile.agent === agent ? readPresences(machine, profile) : []))
    .sort((a, b) => Number(a.liveness !== 'killed') - Number(b.liveness !== 'killed'))
}

/**
 * Unsets the variable, because naming the default folder makes Claude Code lose its sign-in. On Windows an empty value
 * unsets it.
 */
function withoutVariable({ platform }: Machine, launch: Launch, variable: string): Launch {
  return platform === 'win32'
    ? { ...launch, env: { ...launch.env, [variable]: '' } }
    : { ...launch, argv: ['env', '-u', variable, ...launch.argv] }
}

/** A launch that starts the agent in this profile, also from a shell that selects another. */
export function launchInProfile(machine: Machine, profile: Profile, build: (machine: Machine) => Launch): Launch {
  const launch = build(inProfile(machine, profile))
  const variable = agents[profile.agent].configVariable
  return profile.selector === null && machine.env[variable] ? withoutVariable(machine, launch, variable) : launch
}

/** The launch with its profile spelt out, for a command line that may be pasted into a shell of any profile. */
export function forAnyShell(machine: Machine, launch: Launch): Launch {
  const agent = Object.values(agents).find(({ command }) => command === launch.argv[0])
  if (!agent || agent.configVariable in launch.env) return launch
  const hasOthers = listProfiles(machine).some((profile) => profile.agent === agent.id && profile.selector !== null)
  return hasOthers ? withoutVariable(machine, launch, agent.configVariable) : launch
}
