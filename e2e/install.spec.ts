import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { packageRoot } from '../src-main/system/programs.ts'
import { expect, test } from './support/test.ts'

// npm alone keeps the real environment, for its registry and cache. What it installs runs in the throwaway home.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD)/.test(name)))
const npm = (cwd, ...args) =>
  execFileSync('npm', [...args, '--prefer-offline', '--no-audit'], { cwd, env, stdio: 'pipe' })

/** The project as it stands, committed or not. A build there does not disturb the one that other tests run. */
function copyProject(home) {
  const folder = join(home.root, 'checkout')
  const listed = execFileSync('git', ['ls-files', '-coz', '--exclude-standard'], { cwd: packageRoot, encoding: 'utf8' })
  for (const file of listed.split('\0').filter((file) => file && existsSync(join(packageRoot, file)))) {
    cpSync(join(packageRoot, file), join(folder, file))
  }
  return folder
}

const sources = {
  'npm pack'(home) {
    const folder = copyProject(home)
    symlinkSync(join(packageRoot, 'node_modules'), join(folder, 'node_modules'))
    npm(folder, 'pack', '--pack-destination', home.root)
    return join(
      home.root,
      readdirSync(home.root).find((name) => name.endsWith('.tgz')),
    )
  },
  'a git URL'(home) {
    const folder = copyProject(home)
    for (const args of [
      ['init', '-q'],
      ['add', '-A'],
      ['commit', '-qm', 'Baton'],
    ])
      home.git(folder, ...args)
    return `git+${pathToFileURL(folder)}`
  },
}

for (const [name, source] of Object.entries(sources)) {
  test(`the command line, installed from ${name}, runs a relief without Electron`, async ({ home, agents }) => {
    test.slow()
    const prefix = join(home.root, 'global')
    npm(home.root, 'install', '--global', '--prefix', prefix, source(home))
    expect(readdirSync(join(prefix, 'lib/node_modules/baton-handover/node_modules'))).not.toContain('electron')
    const program = join(prefix, 'bin/baton')
    async function baton(...args) {
      const { code, stdout, stderr } = await home.start([program, ...args, '--json']).done
      expect(code, stderr).toBe(0)
      return JSON.parse(stdout)
    }

    const cwd = home.repository()
    await baton('setup', '--yes')
    agents.model.on('coupon', { mcp: { tool: 'claim', input: { target: 'src/**' } } }, { text: 'Claimed.' })
    await agents.run('claude-code', 'Add coupon codes', { cwd })
    const { id } = await baton('relief', 'request', (await baton('status')).claims[0].holder)
    const { successor, launch } = await baton('relief', 'approve', id, '--yes', '--no-launch')
    expect((await agents.launch(launch)).heard).toContain('Add coupon codes')
    expect((await baton('status')).claims).toMatchObject([{ target: 'src/**', holder: successor }])
  })
}

test('the command line says when Node is too old', async ({ home }) => {
  const pretend = home.write(
    join(home.root, 'old.cjs'),
    "Object.defineProperty(process.versions, 'node', { value: '20.1.0' })",
  )
  const { code, stderr } = await home.cli(['status'], { env: { NODE_OPTIONS: `--require ${pretend}` } })
  expect(stderr).toContain('needs Node.js 24 or newer')
  expect(code).toBe(1)
})
