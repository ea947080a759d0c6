import type { AgentId } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import type { LaunchSettings } from '../agents/launch-settings.ts'
import { UsageError } from '../system/errors.ts'

/** From `key=value` pairs. A key may be repeated, and one with no value is cleared. */
export function parseAssignments(agent: AgentId, assignments: string[]): LaunchSettings {
  const { name, launchSettings: table } = agents[agent]
  const settings: LaunchSettings = {}
  for (const assignment of assignments) {
    const [, key = assignment, value = ''] = /^(.*?)=(.*)$/s.exec(assignment) ?? []
    const setting = table && Object.hasOwn(table.settings, key) ? table.settings[key] : undefined
    if (!setting || key === assignment) {
      const keys = Object.keys(table?.settings ?? {}).join(', ') || 'none'
      throw new UsageError(`"${assignment}" sets nothing in ${name}. Write KEY=VALUE, with one of these keys: ${keys}.`)
    }
    const choices = Object.keys(setting.kind === 'switch' ? { on: '' } : (setting.choices ?? {}))
    if (value && choices.length > 0 && !choices.includes(setting.aliases?.[value] ?? value)) {
      throw new UsageError(`${setting.label} cannot be "${value}". It takes ${choices.join(', ')}.`)
    }
    const earlier = setting.kind === 'many' || setting.kind === 'repeated' ? (settings[key] ?? []) : []
    settings[key] = value ? [...earlier, value] : []
  }
  return settings
}
