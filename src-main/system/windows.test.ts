import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { makeHome } from '../testing/home.ts'
import { writeFileAtomic } from './files.ts'
import { dataFolder } from './machine.ts'

const faults = vi.hoisted(() => ({ renames: [], present: [] }))

vi.mock('node:fs', async (original) => {
  const fs = await original()
  return {
    ...fs,
    existsSync: (path) => faults.present.includes(path) || fs.existsSync(path),
    renameSync(from, to) {
      const code = faults.renames.shift()
      if (code) throw Object.assign(new Error(code), { code })
      fs.renameSync(from, to)
    },
  }
})

test("on Windows the data lies outside AppData, unless an earlier release's data is still there", () => {
  const [earlier, current] = ['C:\\Users\\sam\\AppData\\Local\\Baton', 'C:\\Users\\sam\\.baton']
  const folder = (env = {}) => dataFolder({ platform: 'win32', env: { USERPROFILE: 'C:\\Users\\sam', ...env } })
  expect(folder()).toBe(current)
  faults.present = [`${earlier}\\team.db`]
  expect(folder()).toBe(earlier)
  faults.present.push(current)
  expect(folder()).toBe(current)
  expect(folder({ BATON_HOME: 'D:\\baton' })).toBe('D:\\baton')
})

test('a rename that a virus scanner holds up for a moment passes', () => {
  const home = makeHome()
  onTestFinished(home.remove)
  const file = join(home.folder, 'team.db')
  faults.renames = ['EPERM', 'EBUSY', 'EPERM']
  writeFileAtomic(file, 'saved')
  expect(readFileSync(file, 'utf8')).toBe('saved')
})
