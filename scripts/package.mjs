// electron-builder, given the Electron that is already here where its own download cannot be reached.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { attempt, root } from './provide.mjs'

const dist = process.env.ELECTRON_OVERRIDE_DIST_PATH
const version = dist && readFileSync(join(dist, 'version'), 'utf8').trim()
const runtime = dist ? [`-c.electronDist=${dist}`, `-c.electronVersion=${version}`] : []
// Installers need tools that electron-builder downloads from the same place.
const args = dist && process.argv.length === 2 ? ['--dir'] : process.argv.slice(2)
const builder = join(root, 'node_modules/electron-builder/cli.js')
process.exit(attempt([process.execPath, builder, ...runtime, ...args], { stdio: 'inherit' }))
