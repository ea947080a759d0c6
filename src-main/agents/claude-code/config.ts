import { realPath } from '../../system/files.ts'
import { type Machine, pathsOf } from '../../system/machine.ts'
import { movableFolder } from '../launch.ts'

export const config = movableFolder('CLAUDE_CONFIG_DIR', '.claude')

/** The name under `projects/` for a folder whose symlinks are resolved. It cannot be reversed. */
export function projectKey(folder: string): string {
  const name = folder.replace(/[^a-zA-Z0-9]/g, '-')
  if (name.length <= 200) return name
  let hash = 0
  for (let index = 0; index < folder.length; index++) hash = (hash * 31 + folder.charCodeAt(index)) | 0
  return `${name.slice(0, 200)}-${Math.abs(hash).toString(36)}`
}

/** Where the transcripts of sessions started in `cwd` go. */
export function projectFolder(machine: Machine, cwd: string): string {
  const folder = realPath(cwd)
  // macOS may hand back a decomposed name, which Claude Code composes first.
  const key = projectKey(machine.platform === 'darwin' ? folder.normalize('NFC') : folder)
  return pathsOf(machine).join(config.folder(machine), 'projects', key)
}
