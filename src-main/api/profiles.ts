import { z } from 'zod'
import { isCommand } from '../agents/command.ts'
import { agentIds, agents } from '../agents/index.ts'
import { currentProfile, forgetProfile, profileName, profileNamed } from '../agents/profiles.ts'
import { listProfileRows, profilesText } from '../setup/profile-list.ts'
import { Refusal } from '../system/errors.ts'
import { typedPath } from '../system/machine.ts'
import { describeRoom } from '../team/allowance.ts'
import { operation } from './define-operation.ts'

const nameField = z.string().regex(profileName, 'A name has up to 48 letters, digits, dots, dashes and underscores.')

export const profileOperations = {
  profiles: operation({
    summary: "List the profiles: the agents' config folders that Baton knows, with their allowances",
    who: 'anyone',
    effect: 'reads',
    input: z.object({
      cached: z.boolean().default(false).describe('Answer from the index as it is, without reading what is new'),
    }),
    async run(baton, { cached }, { signal, progress }) {
      if (!cached) await baton.catalog.refresh({ signal, progress })
      const candidates = (await import('../relief/candidates.ts')).listCandidates(baton)
      return listProfileRows(baton.machine).map((row) => {
        const { limit = null, quota = null } = candidates.find(({ profile }) => profile === row.name) ?? {}
        return { ...row, limit, quota }
      })
    },
    text: (rows) => profilesText(rows, rows.map(describeRoom)),
  }),

  'profiles add': operation({
    summary: 'Remember a config folder of an agent, or rename one that Baton knows',
    who: 'person',
    args: ['agent', 'folder'],
    input: z.object({
      agent: z.enum(agentIds).describe('The agent'),
      folder: z.string().min(1).describe('Its config folder'),
      name: nameField.optional().describe("The profile's name. The folder's by default"),
    }),
    async run({ machine }, { agent, folder, name }, { cwd }) {
      const { addFolderProfile } = await import('../setup/add-folder.ts')
      await addFolderProfile(machine, agent, typedPath(machine, cwd, folder), name)
      return listProfileRows(machine)
    },
    text: (rows) => profilesText(rows),
  }),

  'profiles add-command': operation({
    summary: 'Make any program that takes a prompt a successor',
    who: 'person',
    args: ['name', 'command'],
    input: z.object({
      name: nameField.describe("The profile's name"),
      command: z
        .string()
        .trim()
        .min(1)
        .describe('Its command line, in quotes. {prompt} stands for one argument, the last by default'),
    }),
    async run({ machine }, { name, command }, { cwd }) {
      ;(await import('../setup/add-command.ts')).addCommandProfile(machine, name, command, cwd)
      return listProfileRows(machine)
    },
    text: (_rows, { name }) => `Added ${name}. To hand work to it: baton pass --to ${name}`,
  }),

  'profiles remove': operation({
    summary: "Forget a profile and take Baton's entries out of it. Its sessions stay where they are",
    who: 'person',
    args: ['name'],
    input: z.object({ name: z.string().min(1).describe("The profile's name") }),
    async run({ machine, store }, { name }) {
      const { applySetup } = await import('../setup/setup.ts')
      const profile = profileNamed(machine, name)
      if (!isCommand(profile) && currentProfile(machine, profile.agent).name === profile.name) {
        const agent = agents[profile.agent].name
        throw new Refusal('current-profile', `${agent} uses ${profile.folder} in this environment, so it stays listed.`)
      }
      // Baton's hooks are removed from it, or the next one would add the profile again.
      await applySetup(store, isCommand(profile) ? [] : [profile], 'undo')
      forgetProfile(machine, profile)
      return listProfileRows(machine)
    },
    text: (_rows, { name }) => `Baton has forgotten the profile ${name}, and has left no entries for it.`,
  }),
}
