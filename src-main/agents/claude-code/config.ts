import { movableFolder } from '../launch.ts'

export const config = movableFolder('CLAUDE_CONFIG_DIR', '.claude')
