import { movableFolder } from '../launch.ts'

export const config = movableFolder('CODEX_HOME', '.codex')
