import type { Machine } from '../../system/machine.ts'
import { pathsOf } from '../../system/machine.ts'
import { movableFolder } from '../launch.ts'

// OpenCode follows the XDG layout on macOS and Windows too.
export const data = movableFolder('XDG_DATA_HOME', '.local', 'share')
export const config = movableFolder('XDG_CONFIG_HOME', '.config')

export const configFolder = (machine: Machine): string => pathsOf(machine).join(data.folder(machine), 'opencode')
