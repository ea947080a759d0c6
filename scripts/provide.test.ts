import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { makeHome } from '../src-main/testing/home.ts'

test("an agent's install script runs once, in a throwaway home, and sees nothing of the person's environment", async () => {
  const home = makeHome()
  onTestFinished(home.remove)
  const folder = join(home.root, 'agents')
  const seen = join(home.root, 'seen')
  const write = (path, value) => home.write(join(folder, path), JSON.stringify(value))
  write('agent/package.json', { name: 'agent', version: '1.0.0', scripts: { postinstall: `env >> ${seen}` } })
  write('package.json', { dependencies: { agent: 'file:agent' } })
  home.write(join(folder, '.npmrc'), readFileSync(join(import.meta.dirname, '../e2e/agents/.npmrc')))
  const options = {
    cwd: folder,
    env: { PRIVATE: '1', npm_config_offline: 'true', npm_config_update_notifier: 'false' },
  }
  expect((await home.start(['npm', 'install', '--package-lock-only', '--no-audit'], options).done).code).toBe(0)

  const provide = `(await import(${JSON.stringify(join(import.meta.dirname, 'provide.mjs'))})).needPackages('.', ['agent'])`
  expect((await home.start([process.execPath, '--input-type=module', '-e', provide], options).done).code).toBe(0)
  const environment = readFileSync(seen, 'utf8')
  expect(environment.match(/^HOME=.*/gm)).toEqual([expect.stringContaining('baton-install-')])
  expect(environment).not.toContain('PRIVATE')
})

// npm locks an optional package that the registry lacks with no version. `npm ci` fails once the registry has it.
test.each(['package-lock.json', 'e2e/agents/package-lock.json'])('%s gives every package a version', (file) => {
  const { packages } = JSON.parse(readFileSync(join(import.meta.dirname, '..', file), 'utf8'))
  expect(Object.keys(packages).filter((path) => path && !packages[path].version)).toEqual([])
})
