import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { shimFile } from '../agents/shim.ts'
import { makeHome } from '../testing/home.ts'
import { moveFolder } from './data-move.ts'
import { writeFileAtomic } from './files.ts'
import { dataFolder } from './machine.ts'

const faults = vi.hoisted(() => ({ renames: [], redirect: undefined, present: [] }))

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
    writeFileSync(path, ...rest) {
      if (faults.redirect) fs.writeFileSync(faults.redirect(path), '')
      fs.writeFileSync(path, ...rest)
    },
  }
})

function setUp() {
  const home = makeHome()
  onTestFinished(() => {
    Object.assign(faults, { renames: [], redirect: undefined, present: [] })
    home.remove()
  })
  const local = join(home.folder, 'AppData/Local')
  const cache = join(local, 'Packages/Claude_abc/LocalCache/Local')
  const [earlier, redirected, current] = [join(local, 'Baton'), join(cache, 'Baton'), join(home.folder, '.baton')]
  const fill = (folder, text) => home.write(join(folder, 'team.db'), text)
  const read = (folder) => readFileSync(join(folder, 'team.db'), 'utf8')
  return { local, cache, earlier, redirected, current, fill, read, move: () => moveFolder(earlier, current) }
}

test('on Windows the data lies outside AppData, but for an earlier folder that has not moved yet', () => {
  setUp()
  const [earlier, current] = ['C:\\Users\\sam\\AppData\\Local\\Baton', 'C:\\Users\\sam\\.baton']
  const folder = (env = {}) => dataFolder({ platform: 'win32', env: { USERPROFILE: 'C:\\Users\\sam', ...env } })
  // An earlier shim names its folder.
  const both = () => [folder(), folder({ BATON_HOME: earlier })]
  expect(folder()).toBe(current)
  faults.present = [`${earlier}\\team.db`]
  expect(both()).toEqual([earlier, earlier])
  faults.present.push(current)
  expect(both()).toEqual([current, current])
  faults.present.push(`${earlier}\\bin\\baton.cmd`)
  expect(shimFile({ platform: 'win32', env: { USERPROFILE: 'C:\\Users\\sam' } })).toBe(faults.present.at(-1))
  expect(folder({ BATON_HOME: 'D:\\baton' })).toBe('D:\\baton')
})

test('the folder moves whole, its old paths still lead to it, and a redirected copy is named and kept', () => {
  const { earlier, redirected, current, fill, read, move } = setUp()
  fill(earlier, 'real')
  fill(redirected, 'split')
  expect(move()).toEqual([redirected])
  expect([read(current), realpathSync(earlier), read(redirected)]).toEqual(['real', current, 'split'])
  expect(move()).toEqual([])
})

test('data that only the Claude app ever saw moves too', () => {
  const { earlier, redirected, current, fill, read, move } = setUp()
  fill(redirected, 'only')
  expect([move(), read(current), read(earlier)]).toEqual([[], 'only', 'only'])
})

test('a process whose writes are redirected moves nothing', () => {
  const { local, cache, earlier, redirected, current, fill, move } = setUp()
  fill(earlier, 'real')
  fill(redirected, 'split')
  faults.redirect = (path) => path.replace(local, cache)
  move()
  expect(existsSync(current)).toBe(false)
})

test.each([
  ['a file is open', Array(20).fill('EPERM')],
  ['it is cut short between its two renames', [undefined, 'EIO']],
])('when %s, nothing is lost and the next start finishes the move', (_, renames) => {
  const { earlier, current, fill, read, move } = setUp()
  fill(earlier, 'real')
  faults.renames = renames
  expect(move).toThrow()
  expect([earlier, current].filter((folder) => existsSync(folder)).map(read)).toEqual(['real'])
  faults.renames = []
  move()
  expect([read(current), realpathSync(earlier)]).toEqual(['real', current])
})

test('a rename that a virus scanner holds up for a moment passes', () => {
  const { current, read } = setUp()
  faults.renames = ['EPERM', 'EBUSY', 'EPERM']
  writeFileAtomic(join(current, 'team.db'), 'saved')
  expect(read(current)).toBe('saved')
})
