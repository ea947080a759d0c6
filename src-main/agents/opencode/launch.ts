import type { Machine } from '../../system/machine.ts'
import type { Launch, LaunchRequest } from '../agent.ts'
import { type JsonRecord, parseRecord } from '../damaged-line.ts'
import { modelOption, option } from '../launch.ts'
import { encodeLaunchSettings } from '../launch-settings.ts'
import { data } from './config.ts'
import { launchSettings } from './launch-settings.ts'
import { findGeneration, findInstalledGeneration } from './sessions.ts'

/** `config` is added to OpenCode's own settings. */
interface Line {
  argv: string[]
  config: JsonRecord
}

/** It ignores a prompt that comes with a session. */
function firstGeneration({ session, model, settings }: LaunchRequest): Line {
  const flags = encodeLaunchSettings(launchSettings, settings)
  return { argv: [...option('--session', session), ...flags, ...modelOption(model)], config: {} }
}

/**
 * Launches OpenCode 2 with a private server. The shared service would restart a killed predecessor. Also, the model and
 * permissions can be passed only as settings, which a service that is already running would not see.
 */
function secondGeneration({ session, model, prompt, settings: { agent, auto } = {} }: LaunchRequest): Line {
  // OpenCode would fill in `{file:…}` there, and a name may have come in a capsule.
  const plain = (name: string | undefined): string | undefined => (name?.includes('{') ? undefined : name)
  return {
    argv: [
      '--standalone',
      ...option('--session', session),
      ...(auto?.[0] ? ['--auto'] : []),
      ...option('--prompt', prompt),
    ],
    config: { model: plain(model), default_agent: plain(agent?.[0]) },
  }
}

export function resume(machine: Machine, request: LaunchRequest): Launch {
  const installed = findInstalledGeneration(machine)
  const needed = installed === 1 ? (findGeneration(machine, request.session) ?? 1) : installed
  const line = needed === 1 ? firstGeneration(request) : secondGeneration(request)
  const rules = parseRecord(request.settings?.[`rules${needed}`]?.[0] ?? '')
  const added = Object.entries({ ...line.config, ...rules }).filter(([, value]) => value)
  const content = { ...parseRecord(machine.env.OPENCODE_CONFIG_CONTENT ?? ''), ...Object.fromEntries(added) }
  const env = added.length > 0 && { OPENCODE_CONFIG_CONTENT: JSON.stringify(content) }
  const database = machine.env.OPENCODE_DB
  return {
    // Where both are installed, OpenCode 2 also answers to this name.
    argv: [needed === installed ? 'opencode' : 'opencode2', ...line.argv],
    cwd: request.cwd,
    env: { ...data.env(machine), ...(database && { OPENCODE_DB: database }), ...env },
  }
}
