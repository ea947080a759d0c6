import { execFileSync, spawn } from 'node:child_process'
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, sep } from 'node:path'
import { programFile } from '../system/programs.ts'

const prefix = join(realpathSync(tmpdir()), 'baton-test-')
/** On a Mac, Homebrew's programs lie in the first and `lsof` in the last. */
const systemFolders = ['/opt/homebrew/bin', '/usr/local/bin', '/usr/bin', '/bin', '/usr/sbin']
const placeVariable = /^(HOME|USERPROFILE|.*APPDATA|.*_HOME|.*_CONFIG_DIR|OPENCODE_DB|TMUX_TMPDIR)$/

/** Throws unless every folder that the environment names is a throwaway one, every key a dummy and every URL loopback. */
export function assertThrowaway(env) {
  if (!env.HOME) throw new Error('Refusing to run without a throwaway HOME.')
  for (const [name, value] of Object.entries<string>(env)) {
    const unsafe =
      (placeVariable.test(name) && !join(value, sep).startsWith(prefix)) ||
      (/(API_KEY|_TOKEN|SECRET_ACCESS_KEY)$/.test(name) && !value.startsWith('dummy')) ||
      (/_URL(_S3)?$/.test(name) && new URL(value).hostname !== '127.0.0.1')
    if (unsafe) throw new Error(`Refusing to run: ${name} is not a throwaway value.`)
  }
}

/** A home of its own, with an environment built from nothing. The caller calls `remove`. */
export function makeHome() {
  const root = mkdtempSync(prefix)
  const folder = join(root, 'home')
  mkdirSync(folder)
  mkdirSync(join(root, 'tmp'))
  writeFileSync(
    join(folder, '.gitconfig'),
    '[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n',
  )
  // The real `ssh` would read the keys and hosts of the real home, whatever HOME says. `startSshd` replaces this one.
  mkdirSync(join(root, 'bin'))
  writeFileSync(join(root, 'bin', 'ssh'), '#!/bin/sh\necho "This home has no ssh." >&2\nexit 255\n', { mode: 0o755 })
  const env: Record<string, string> = {
    HOME: folder,
    TMPDIR: join(root, 'tmp'),
    PATH: [join(root, 'bin'), dirname(process.execPath), ...systemFolders].join(':'),
    TMUX_TMPDIR: join(root, 'tmp'),
    LANG: 'C.UTF-8',
    GIT_CONFIG_NOSYSTEM: '1',
  }
  const clock = { offset: 0 }
  const children = new Set<ReturnType<typeof spawn>>()

  /** Starts a program in this home. `done` gives its exit code and output. */
  function start(argv, { cwd = folder, env: additions = {}, input = '' } = {}) {
    const whole = { ...env, ...additions }
    assertThrowaway(whole)
    const child = spawn(argv[0], argv.slice(1), { cwd, env: whole })
    children.add(child)
    const output = { stdout: '', stderr: '' }
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        output[name] += text
      })
    }
    child.stdin.on('error', () => {}).end(input)
    const done = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve, reject) => {
      child.on('error', reject).on('close', (code) => resolve({ code, ...output }))
    }).finally(() => children.delete(child))
    return { child, output, done }
  }

  /** Runs the built command line. */
  const cli = (args, options?) => start([process.execPath, programFile('cli'), ...args], options).done
  const git = (cwd, ...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim()

  function write(file, content) {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, content)
    return file
  }

  return {
    root,
    folder,
    env,
    /** Add to `offset` to move the clock of code that runs in this process. */
    clock,
    machine: { env, platform: process.platform, now: () => Date.now() + clock.offset },
    start,
    cli,
    git,
    write,
    /** Runs the built command line with `--json`, and throws unless it succeeds. */
    async json(args, options?) {
      const { code, stdout, stderr } = await cli([...args, '--json'], options)
      if (code !== 0) throw new Error(`baton ${args.join(' ')} exited with ${code}: ${stderr}`)
      return JSON.parse(stdout)
    },
    /** Makes programs look installed. They do nothing. */
    install(...programs) {
      for (const name of programs) write(join(folder, '.local/bin', name), '')
    },
    /** A git repository with one commit. */
    repository(name = 'shop', files = { 'README.md': `# ${name}\n` }) {
      const cwd = join(folder, name)
      for (const [path, content] of Object.entries(files)) write(join(cwd, path), content)
      git(cwd, 'init', '-q')
      git(cwd, 'add', '-A')
      git(cwd, 'commit', '-qm', `Start ${name}`)
      return cwd
    },
    remove() {
      for (const child of children) child.kill('SIGKILL')
      rmSync(root, { recursive: true, force: true, maxRetries: 10 })
    },
  }
}
