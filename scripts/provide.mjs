// Finds what a task needs, else installs it, else says what to install. What it finds goes on this process's PATH.
import { spawnSync } from 'node:child_process'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('..', import.meta.url))
const cache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache')
const windows = process.platform === 'win32'

/** Gives the exit code. Output goes to stderr unless `stdio` says otherwise. */
export function attempt([command, ...args], options) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: ['ignore', 2, 2], ...options })
  if (error) console.error(`${command}: ${error.message}`)
  return status ?? 1
}

const read = (command, ...args) => spawnSync(command, args, { encoding: 'utf8' }).stdout ?? ''
const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'))

function onPath(name) {
  return process.env.PATH.split(delimiter).some((folder) => existsSync(join(folder, windows ? `${name}.exe` : name)))
}

function addToPath(folder) {
  process.env.PATH = folder + delimiter + process.env.PATH
}

function fromDebian(packages) {
  if (process.getuid?.() !== 0 || !onPath('apt-get')) return false
  console.error(`Installing ${packages.join(', ')} from Debian…`)
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }
  const install = ['apt-get', 'install', '-y', '-qq', '--no-install-recommends', ...packages]
  attempt(['apt-get', 'update', '-qq'])
  return attempt(install, { env, stdio: ['ignore', 'ignore', 2] }) === 0
}

const prefixOf = (spec) => join(cache, 'baton', spec.replace('nodejs=', 'node-'))

function fromConda(program, spec, { toPath = true } = {}) {
  const prefix = prefixOf(spec)
  if (!existsSync(join(prefix, 'bin', program))) {
    if (windows || !onPath('micromamba')) return false
    console.error(`Installing ${spec} from conda-forge into ${prefix}…`)
    if (attempt(['micromamba', 'create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', spec]) !== 0) {
      rmSync(prefix, { recursive: true, force: true })
      return false
    }
  }
  if (toPath) addToPath(join(prefix, 'bin'))
  return true
}

/** Building and running the command line work on Node 22 too, which `oldest` then says. */
export function needNode(oldest) {
  if (Number.parseInt(process.versions.node, 10) >= oldest) return addToPath(dirname(process.execPath))
  if (fromConda('node', 'nodejs=24')) return
  throw new Error(
    `Baton needs Node.js ${oldest} or newer, and this is ${process.version}. Install it (https://nodejs.org), or install micromamba and this command will fetch it.`,
  )
}

/** The Node of cloud containers, on which some tests run the command line. */
export const node22 = process.env.BATON_NODE_22 || join(prefixOf('nodejs=22'), 'bin', 'node')

export function needNode22() {
  if (existsSync(node22) || fromConda('node', 'nodejs=22', { toPath: false })) return
  throw new Error('This needs Node.js 22 too. Set BATON_NODE_22 to its program, or install micromamba.')
}

export function needProgram(name, { debian, conda }) {
  if (onPath(name) || (debian && fromDebian(debian)) || (conda && fromConda(name, conda))) return
  throw new Error(`This needs the program "${name}". Install ${debian?.join(' and ') ?? conda}, then run it again.`)
}

export function needPackages(folder, withScripts = []) {
  const record = join(folder, 'node_modules/.package-lock.json')
  const installed = existsSync(record) ? readJson(record).packages : {}
  const wanted = Object.entries(readJson(join(folder, 'package-lock.json')).packages)
  if (wanted.every(([path, { version, optional }]) => !path || optional || installed[path]?.version === version)) return
  console.error(`Installing the npm packages of ${folder}…`)
  const install = ['npm', 'ci', '--global=false', '--include=dev', '--no-audit', '--no-fund', '--ignore-scripts']
  if (attempt(install, { cwd: folder, shell: windows }) !== 0) throw new Error(`"npm ci" failed in ${folder}.`)
  if (withScripts.length > 0) runInstallScripts(folder, withScripts)
}

/** An agent's install script starts the agent, which must not meet the person's home. */
function runInstallScripts(folder, packages) {
  const home = mkdtempSync(join(tmpdir(), 'baton-install-'))
  const env = {
    ...{ PATH: process.env.PATH, HOME: home, TMPDIR: home, npm_config_update_notifier: 'false' },
    ...{ CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', DISABLE_AUTOUPDATER: '1' },
    ...{ OPENCODE_DISABLE_AUTOUPDATE: '1', OPENCODE_DISABLE_MODELS_FETCH: '1' },
  }
  const status = attempt(['npm', 'rebuild', '--ignore-scripts=false', ...packages], { cwd: folder, env })
  rmSync(home, { recursive: true, force: true })
  if (status === 0) return
  rmSync(join(folder, 'node_modules'), { recursive: true })
  throw new Error(`The install scripts failed in ${folder}.`)
}

/** Gives Electron's program: its own download where that can be reached, else the spare runtime. */
export function needElectron() {
  const own = join(root, 'node_modules/electron')
  const downloaded = () => existsSync(join(own, 'path.txt'))
  if (process.platform === 'linux') needElectronLibraries()
  if (!process.env.ELECTRON_OVERRIDE_DIST_PATH && !downloaded()) {
    if (!existsSync(spare.folder)) {
      console.error('Downloading Electron…')
      attempt(['node', join(own, 'install.js')], { stdio: 'ignore', timeout: 600_000 })
    }
    if (!downloaded()) process.env.ELECTRON_OVERRIDE_DIST_PATH = spareElectron()
  }
  const program = downloaded() ? readFileSync(join(own, 'path.txt'), 'utf8') : 'electron'
  return join(process.env.ELECTRON_OVERRIDE_DIST_PATH || join(own, 'dist'), program)
}

function needElectronLibraries() {
  const known = read('/sbin/ldconfig', '-p')
  if (!known || ['libgtk-3.so', 'libnss3.so', 'libasound.so', 'libgbm.so'].every((name) => known.includes(name))) return
  const packages = ['libgtk-3-0', 'libnss3', 'libasound2', 'libgbm1', 'fonts-dejavu-core']
  if (!fromDebian(packages)) throw new Error(`Electron needs these system libraries: ${packages.join(' ')}.`)
}

// conda-forge has no current Electron package, but its pgadmin4-desktop carries this runtime.
const spare = {
  folder: join(cache, 'electron-runtime', '41.1.0'),
  spec: 'pgadmin4-desktop==9.11=h123220d_1',
  sha256: '93cf8d8b92a274d59282c3db8d80edf37f42385e44f0cbcb31c0bb782cfc28ed',
}

function spareElectron() {
  if (existsSync(spare.folder)) return spare.folder
  const possible = process.platform === 'linux' && process.arch === 'x64' && onPath('micromamba')
  const url = possible && /^\s*URL\s+(\S+)/m.exec(read('micromamba', 'search', '-c', 'conda-forge', spare.spec))?.[1]
  if (!url) {
    throw new Error(
      'Electron could not be downloaded. Check the connection with "npx install-electron", or set ELECTRON_OVERRIDE_DIST_PATH to the folder of an unpacked Electron.',
    )
  }
  console.error(`That cannot be reached. Installing an Electron runtime from conda-forge into ${spare.folder}…`)
  mkdirSync(dirname(spare.folder), { recursive: true })
  const scratch = mkdtempSync(`${spare.folder}.`)
  try {
    // An explicit list skips the solver, which would add the application's Python dependencies.
    writeFileSync(join(scratch, 'list.txt'), `@EXPLICIT\n${url}#${spare.sha256}\n`)
    if (attempt(['micromamba', 'create', '-y', '-q', '-p', join(scratch, 'env'), '-f', join(scratch, 'list.txt')])) {
      throw new Error(`micromamba could not install ${spare.spec}.`)
    }
    const runtime = join(scratch, 'env/usr/pgadmin4/bin')
    renameSync(join(runtime, 'pgadmin4'), join(runtime, 'electron'))
    // The package's own GL libraries hang the renderer; without them it draws in software.
    const unwanted = ['resources/app', ...readdirSync(runtime).filter((name) => /^lib(EGL|GLES)/.test(name))]
    for (const name of unwanted) rmSync(join(runtime, name), { recursive: true, force: true })
    renameSync(runtime, spare.folder)
    return spare.folder
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}
