import { shellEnvSync } from 'shell-env'
import { messageOf } from './errors.ts'
import type { Machine } from './machine.ts'
import { clearProblem, recordProblem } from './problems.ts'

/** They describe the shell that was asked, or were set only to keep it quiet. */
const passing = /^(_|PWD|OLDPWD|SHLVL|DISABLE_AUTO_UPDATE|ZSH_TMUX_AUTOSTART(ED)?)$/

/**
 * An app that macOS starts from Finder has none of the shell's `PATH` or variables, so it would miss the agents,
 * Homebrew's programs and moved config folders. One that a terminal started has them already.
 */
export function withLoginEnvironment(machine: Machine): Machine {
  if (machine.platform !== 'darwin' || machine.env.TERM) return machine
  try {
    const variables = Object.entries(shellEnvSync(machine.env.SHELL)).filter(([name]) => !passing.test(name))
    const fuller = { ...machine, env: { ...machine.env, ...Object.fromEntries(variables) } }
    clearProblem(machine, 'login shell')
    return fuller
  } catch (error) {
    // The rest of the message is the shell's output, which may hold its variables.
    const why = messageOf(error).split(/[:\n]/)[0]
    const message = `Your login shell did not give its environment (${why}), so Baton may miss programs and profiles. Start Baton from a terminal, or mend the shell's start-up files.`
    recordProblem(machine, 'login shell', message)
    return machine
  }
}
