// Every npm script comes through here, so that a fresh clone needs no step before it. Runs on Node 20.
import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { mendGlobalInstall } from './git-install.mjs'
import { attempt, needElectron, needNode, needNode22, needPackages, needProgram, root } from './provide.mjs'

const [task, ...args] = process.argv.slice(2)
const hasDisplay = process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)
const tools = {
  biome: '@biomejs/biome/bin/biome',
  knip: 'knip/bin/knip.js',
  tsc: 'typescript/bin/tsc',
  vite: 'electron-vite/bin/electron-vite.js',
  vitest: 'vitest/vitest.mjs',
  playwright: '@playwright/test/cli.js',
}
const tool = (name, ...rest) => ['node', join(root, 'node_modules', tools[name]), ...rest]

function run(argv, options) {
  const status = attempt(argv, { stdio: 'inherit', ...options })
  if (status !== 0) process.exit(status)
}

function runWithDisplay(argv) {
  needElectron()
  if (hasDisplay) return run(argv)
  needProgram('xvfb-run', { debian: ['xvfb', 'xauth'] })
  run(['xvfb-run', '-a', '-s', '-screen 0 1600x1000x24', ...argv])
}

// Its output goes to stderr: stdout belongs to `npm run baton -- … --json` and `npm pack`.
const build = () => run(tool('vite', 'build', '--logLevel', 'warn'), { stdio: ['ignore', 2, 2] })

function isBuilt() {
  const built = statSync(join(root, 'out/main/cli.cjs'), { throwIfNoEntry: false })?.mtimeMs ?? 0
  const sources = readdirSync(join(root, 'src-main'), { recursive: true }).map((name) => join('src-main', name))
  return [...sources, 'package.json'].every((file) => statSync(join(root, file)).mtimeMs < built)
}

function needPrograms() {
  for (const name of ['git', 'tmux', 'age', 'zstd', 'openssl']) needProgram(name, { debian: [name], conda: name })
  needProgram('ssh', { debian: ['openssh-client'] })
  // It is not on the PATH of most accounts.
  if (!existsSync('/usr/sbin/sshd')) needProgram('sshd', { debian: ['openssh-server'] })
  needProgram('rsync', { debian: ['rsync'], conda: 'rsync' })
  needProgram('git-crypt', { debian: ['git-crypt'], conda: 'git-crypt' })
  needProgram('tinyproxy', { debian: ['tinyproxy-bin'] })
  needNode22()
  needProgram('weed', { conda: 'seaweedfs' })
  needProgram('pwsh', { conda: 'powershell' })
  needProgram('actionlint', { conda: 'actionlint' })
}

function needTestTools() {
  needPackages(join(root, 'e2e/agents'), ['@anthropic-ai/claude-code', 'opencode-ai', '@opencode/cli'])
  needPrograms()
  build()
}

/** Needs only Node and git, unless `--programs` asks for the tests that need more. */
function testFolder() {
  const rest = args.filter((arg) => arg !== '--programs')
  if (!isBuilt()) build()
  if (rest.length < args.length) {
    needPrograms()
    return run(tool('vitest', 'run', ...rest))
  }
  console.error('Tests that need more than Node and git count as skipped. Add --programs to run them too.')
  run(tool('vitest', 'run', '--tagsFilter=!programs', ...rest))
}

const tasks = {
  build,
  prepare() {
    build()
    mendGlobalInstall()
  },
  lint() {
    run(tool('biome', 'check', '--error-on-warnings', ...args))
    run(tool('knip', '--no-progress', '--treat-config-hints-as-errors'))
  },
  types: () => run(tool('tsc', ...args)),
  baton() {
    if (!isBuilt()) build()
    run(['node', join(root, 'out/main/cli.cjs'), ...args], { cwd: process.env.INIT_CWD })
  },
  start() {
    if (!hasDisplay) {
      throw new Error('There is no display to open the window on. Use the command line: npm run baton -- --help')
    }
    const electron = needElectron()
    build()
    // Chromium will not start as root with its sandbox on.
    run([electron, root, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []), ...args])
  },
  /** With a path, only the unit tests or only the end-to-end tests that it names. */
  test() {
    const endToEnd = args.some((arg) => /^e2e\b|\.spec\b/.test(arg))
    if (!endToEnd && args.length > 0) return testFolder()
    needTestTools()
    if (!endToEnd) run(tool('vitest', 'run'))
    runWithDisplay(tool('playwright', 'test', ...args))
  },
  coverage() {
    needTestTools()
    run(tool('vitest', 'run', '--coverage', ...args))
  },
  bench() {
    needPrograms()
    runScript('bench/run.mjs')
  },
  soak() {
    needPrograms()
    runScript('soak.mjs')
  },
  eval() {
    build()
    const [script, rest] = args[0] === 'search' ? ['search.mjs', args.slice(1)] : ['run.mjs', args]
    run(['node', join(root, 'scripts/eval', script), ...rest], { cwd: process.env.INIT_CWD })
  },
  /** Rewrites the command reference, and what the manual's examples print. */
  manual() {
    needProgram('zstd', { debian: ['zstd'], conda: 'zstd' })
    run(tool('vitest', 'run', 'scripts/manual.test.ts', '--update', ...args))
  },
  screenshots: () => runScript('screenshots.mjs'),
  package() {
    needElectron()
    build()
    run(['node', join(root, 'scripts/package.mjs'), ...args])
  },
}

function runScript(name) {
  build()
  runWithDisplay(['node', join(root, 'scripts', name), ...args])
}

try {
  if (!Object.hasOwn(tasks, task)) throw new Error(`Name one of: ${Object.keys(tasks).join(', ')}.`)
  needNode(['prepare', 'build', 'baton'].includes(task) ? 22 : 24)
  needPackages(root)
  tasks[task]()
} catch (error) {
  console.error(error.message)
  process.exit(1)
}
