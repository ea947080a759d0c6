import { z } from 'zod'
import { agentIds, agents } from '../agents/index.ts'
import { validSettings } from '../agents/launch-settings.ts'
import { parseAssignments } from '../relief/assignments.ts'
import { listPresets, presetLine, removePreset, savePreset } from '../relief/presets.ts'
import { withAbsolutePaths } from '../relief/session-settings.ts'
import { settingsText } from '../relief/successor-settings.ts'
import { Refusal } from '../system/errors.ts'
import { operation } from './define-operation.ts'
import { setField } from './fields.ts'

const nameField = z.string().trim().min(1).max(80).describe("The preset's name")

export const presetOperations = {
  presets: operation({
    summary: 'List the saved launch settings',
    who: 'person',
    input: z.object({}),
    run: ({ store }) => listPresets(store).map((preset) => ({ ...preset, text: settingsText(preset) })),
    text: (presets) => presets.map(presetLine).join('\n') || 'No presets. `baton presets save` makes one.',
  }),

  'presets save': operation({
    summary: 'Save launch settings under a name, for `relief approve --preset`',
    who: 'person',
    args: ['name'],
    input: z.object({
      name: nameField,
      agent: z.enum(agentIds).describe('The agent that they are for'),
      set: setField,
    }),
    run({ store }, { name, agent, set = [] }, { cwd }) {
      const table = agents[agent].launchSettings
      if (!table) throw new Refusal('no-settings', `Baton cannot pass launch settings to ${agents[agent].name}.`)
      const preset = {
        name,
        agent,
        settings: withAbsolutePaths(table, validSettings(table, parseAssignments(agent, set)), cwd),
      }
      savePreset(store, preset)
      return preset
    },
    text: presetLine,
  }),

  'presets remove': operation({
    summary: 'Remove a preset',
    who: 'person',
    args: ['name'],
    input: z.object({ name: nameField }),
    run: ({ store }, { name }) => removePreset(store, name),
    text: ({ name }) => `Removed the preset ${name}.`,
  }),
}
