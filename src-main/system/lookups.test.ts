import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { makeHome } from '../testing/home.ts'

/** A machine of that platform, whose listing programs count their runs and print what `prints` last gave them. */
async function machineOf(platform) {
  vi.resetModules()
  const home = makeHome()
  const child = spawn('cat', { env: home.env })
  onTestFinished(() => {
    child.kill()
    home.remove()
  })
  const [log, output] = ['runs', 'output'].map((name) => home.write(join(home.root, name), ''))
  for (const name of ['ps', 'lsof', 'powershell.exe'])
    chmodSync(home.write(join(home.root, 'bin', name), `#!/bin/sh\necho >> ${log}\ncat ${output}\n`), 0o700)
  return {
    ...(await import('./processes.ts')),
    ...(await import('./lookups.ts')),
    home,
    child,
    machine: { ...home.machine, platform, env: { PATH: `${home.root}/bin:${home.env.PATH}` } },
    prints: (text) => home.write(output, text),
    runs: () => readFileSync(log).length,
  }
}

const start = Date.UTC(2026, 11, 4, 5, 0, 7)
const listings = {
  darwin: (pid) => `${pid} 1 S Fri Dec  4 05:00:07 2026\n`,
  win32: (pid) => `${pid} 1 ${start}\r\n`,
}

test.each(['darwin', 'win32'])(
  'as on %s, a start is looked up once, and a death needs no look-up',
  async (platform) => {
    const { isAlive, machine, home, child, prints, runs } = await machineOf(platform)
    const { pid } = child
    prints(listings[platform](pid))
    expect([isAlive(machine, { pid, at: machine.now() }), runs()]).toEqual([true, 0])
    for (; home.clock.offset < 300_000; home.clock.offset += 3000) {
      expect(isAlive(machine, { pid, start: String(start) })).toBe(true)
      expect(isAlive(machine, { pid, at: start - 60_000 })).toBe(false)
    }
    child.kill('SIGKILL')
    await once(child, 'exit')
    expect([isAlive(machine, { pid, start: String(start) }), runs()]).toEqual([false, 1])
  },
)

test('a listing that is forbidden is no sign of death, and is not tried again at once', async () => {
  const { isAlive, machine, child, runs } = await machineOf('darwin')
  const seen = { pid: child.pid, start: String(start) }
  expect([isAlive(machine, seen), isAlive(machine, seen), runs()]).toEqual([true, true, 1])
})

test('in the background, the answer comes later and nothing waits for it', async () => {
  const { isAlive, lookUpInBackground, machine, child, prints, runs } = await machineOf('win32')
  prints(listings.win32(child.pid))
  lookUpInBackground()
  const earlier = { pid: child.pid, start: '1' }
  expect(isAlive(machine, earlier)).toBe(true)
  await expect.poll(() => isAlive(machine, earlier)).toBe(false)
  expect(runs()).toBe(1)
})

test("on macOS a lock's holder is looked up once", async () => {
  const { readLocks, machine, home, child, prints, runs } = await machineOf('darwin')
  const files = ['held', 'left'].map((name) => home.write(join(home.folder, name), ''))
  prints(`p${child.pid}\nn${files[0]}\n`)
  const locks = () => [...readLocks(machine, files).values()]
  for (; home.clock.offset < 60_000; home.clock.offset += 3000)
    expect(locks()).toEqual([{ held: true, pid: child.pid }, { held: false }])
  child.kill('SIGKILL')
  await once(child, 'exit')
  expect([locks(), runs()]).toEqual([[{ held: false }, { held: false }], 1])
})
