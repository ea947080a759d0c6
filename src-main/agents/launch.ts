import { homeFolder, type Machine, pathsOf } from '../system/machine.ts'

/** A flag and its value, or nothing. A value from a transcript could start with `-`, and must not pass for a flag. */
export function option(flag: string, value: string | undefined): string[] {
  if (!value) return []
  return value.startsWith('-') ? [`${flag}=${value}`] : [flag, value]
}

/** A transcript names the model, so anything but a plain name stays off the command line. */
export const modelOption = (model: string | undefined): string[] =>
  model && /^\w[\w.:/@+[\]-]{0,200}$/.test(model) ? ['--model', model] : []

export function operand(value: string | undefined): string[] {
  if (!value) return []
  return value.startsWith('-') ? ['--', value] : [value]
}

/** A folder that one variable moves, and that otherwise lies at `usual` in the home folder. */
export function movableFolder(variable: string, ...usual: string[]) {
  const usualFolder = (machine: Machine): string => pathsOf(machine).join(homeFolder(machine), ...usual)
  const folder = (machine: Machine): string => {
    const moved = machine.env[variable]
    return moved ? pathsOf(machine).resolve(moved) : usualFolder(machine)
  }
  return {
    variable,
    folder,
    /**
     * The variables that select that folder. They are unset for the default folder, because naming it makes Claude Code
     * lose its sign-in.
     */
    env: (machine: Machine): Record<string, string> => (machine.env[variable] ? { [variable]: folder(machine) } : {}),
  }
}
