import { chmodSync, cpSync, existsSync, readFileSync, realpathSync, unlinkSync } from 'node:fs'
import { basename, join } from 'node:path'
import { root } from './provide.mjs'

/**
 * `npm install -g GIT_URL` prepares its temporary clone with a second npm that inherits `-g`. That one puts a link to
 * the clone in place of the package's folder, so the package would vanish with the clone. This puts the folder back,
 * with the dependencies that it held.
 */
export function mendGlobalInstall() {
  const { npm_config_global_prefix: prefix, _PACOTE_NO_PREPARE_: inSecondNpm } = process.env
  if (!prefix || inSecondNpm || !basename(root).startsWith('git-clone')) return
  const folder = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules/baton-handover')
  if (!existsSync(folder) || realpathSync(folder) !== realpathSync(root)) return
  unlinkSync(folder)
  // npm finds the command linked already, and so leaves its mode alone.
  chmodSync(join(root, 'out/main/cli.cjs'), 0o755)
  const { packages } = JSON.parse(readFileSync(join(root, 'package-lock.json'), 'utf8'))
  for (const [path, { dev, devOptional, optional }] of Object.entries(packages)) {
    if (path && !dev && !devOptional && !optional) cpSync(join(root, path), join(folder, path), { recursive: true })
  }
}
