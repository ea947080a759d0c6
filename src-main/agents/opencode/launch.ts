import type { Machine } from '../../system/machine.ts'
import type { Launch, LaunchRequest } from '../agent.ts'
import { parseRecord } from '../damaged-line.ts'
import { modelOption, option } from '../launch.ts'
import { parseLaunchSettings } from '../launch-settings.ts'
import { data } from './config.ts'
import { launchSettings } from './launch-settings.ts'
import { findGeneration, findInstalledGeneration } from './sessions.ts'

type Line = Pick<Launch, 'argv' | 'env'>

/** It ignores a prompt that comes with a session. */
function firstGeneration({ session, model, flags = [] }: LaunchRequest): Line {
  return { argv: [...option('--session', session), ...flags, ...modelOption(model)], env: {} }
}

/**
 * Launches OpenCode 2 with a private server. The shared service would restart a killed predecessor. Also, the model and
 * permissions can be passed only as settings, which a service that is already running would not see.
 */
function secondGeneration(machine: Machine, request: LaunchRequest): Line {
  const { session, model, prompt, flags = [], variables } = request
  const { agent, auto } = parseLaunchSettings(launchSettings, flags, true)
  const permission = parseRecord(variables?.OPENCODE_PERMISSION ?? '')
  // OpenCode would fill in `{file:…}` there, and a name may have come in a capsule.
  const plain = (name: string | undefined): string | undefined => (name?.includes('{') ? undefined : name)
  const added = Object.entries({ model: plain(model), default_agent: plain(agent?.[0]), permission }).filter(
    ([, value]) => value,
  )
  const settings = { ...parseRecord(machine.env.OPENCODE_CONFIG_CONTENT ?? ''), ...Object.fromEntries(added) }
  return {
    argv: ['--standalone', ...option('--session', session), ...(auto ? ['--auto'] : []), ...option('--prompt', prompt)],
    env: added.length > 0 ? { OPENCODE_CONFIG_CONTENT: JSON.stringify(settings) } : {},
  }
}

export function resume(machine: Machine, request: LaunchRequest): Launch {
  const installed = findInstalledGeneration(machine)
  const needed = installed === 1 ? (findGeneration(machine, request.session) ?? 1) : installed
  const { argv, env } = needed === 1 ? firstGeneration(request) : secondGeneration(machine, request)
  const database = machine.env.OPENCODE_DB
  return {
    // Where both are installed, OpenCode 2 also answers to this name.
    argv: [needed === installed ? 'opencode' : 'opencode2', ...argv],
    cwd: request.cwd,
    env: { ...data.env(machine), ...(database && { OPENCODE_DB: database }), ...env },
  }
}
