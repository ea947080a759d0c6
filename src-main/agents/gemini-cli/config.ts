import { type Machine, pathsOf } from '../../system/machine.ts'
import { movableFolder } from '../launch.ts'

// The variable stands in for the home folder, not for `.gemini`.
export const home = movableFolder('GEMINI_CLI_HOME')

export const configFolder = (machine: Machine): string => pathsOf(machine).join(home.folder(machine), '.gemini')
