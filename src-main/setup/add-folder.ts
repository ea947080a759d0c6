import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentId } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import {
  currentProfile,
  inProfile,
  listProfiles,
  type Profile,
  profileAt,
  rememberProfile,
} from '../agents/profiles.ts'
import { Refusal } from '../system/errors.ts'
import { isFolder, realPath } from '../system/files.ts'
import { homeFolder, type Machine } from '../system/machine.ts'

async function isAgentsFolder(machine: Machine, profile: Profile): Promise<boolean> {
  const { configFiles, reader } = agents[profile.agent]
  // Claude Code keeps one of its files in the home folder itself.
  if (realPath(profile.folder) === realPath(homeFolder(machine))) return false
  if (configFiles.some((name) => existsSync(join(profile.folder, name)))) return true
  return (await reader()).discover(inProfile(machine, profile)).transcripts.length > 0
}

/** Set-up writes into every profile, so a folder that holds something else is refused. An empty one is a new account. */
export async function addFolderProfile(machine: Machine, agent: AgentId, folder: string, name?: string): Promise<void> {
  const refusal = (code: string, message: string): Refusal => new Refusal(code, message, { field: 'folder' })
  const product = agents[agent].name
  if (!isFolder(folder)) throw refusal('no-folder', `${folder} is not a folder. Start ${product} with it once first.`)
  const profile = profileAt(machine, agent, folder)
  const known = listProfiles(machine).filter((one) =>
    [folder, profile.folder].map(realPath).includes(realPath(one.folder)),
  )
  if (!known.some((one) => one.agent === agent)) {
    if (known[0]) throw refusal('other-folder', `${folder} is a config folder of ${agents[known[0].agent].name}.`)
    const isEmpty = readdirSync(folder).every((entry) => ['.DS_Store', '.keep', '.gitkeep'].includes(entry))
    if (!isEmpty && !(await isAgentsFolder(machine, profile))) {
      throw refusal(
        'other-folder',
        `${folder} is no config folder of ${product}. Choose one that ${agents[agent].configVariable} has named, or an empty one.`,
      )
    }
  }
  // Remember the current profile too, so that it is still found from a shell of the new one.
  const current = currentProfile(machine, agent)
  if (existsSync(current.folder)) rememberProfile(machine, current)
  rememberProfile(machine, profileAt(machine, agent, folder), name)
}
