import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { dataFolder } from '../system/machine.ts'
import { listProblems } from '../system/problems.ts'
import { testTeam } from '../testing/team.ts'
import { storeFile } from './store.ts'

test.each([
  ['overwritten', (file) => writeFileSync(file, 'not a database '.repeat(500))],
  ['zero-filled after its first page', (file) => writeFileSync(file, readFileSync(file).fill(0, 4096))],
  ['cut short', (file) => writeFileSync(file, readFileSync(file).subarray(0, 20_000))],
  ['emptied', (file) => writeFileSync(file, '')],
  ['deleted', (file) => rmSync(file)],
])('a database that was %s is named, set aside and restored', async (how, damage) => {
  const { baton, home, run, seat, claims } = testTeam()
  const { id } = await seat()
  await run('claim', { target: 'src', as: id })
  baton.store.close()
  damage(storeFile(home.machine))
  await expect(run('status')).rejects.toThrow(/team\.db was damaged.*was restored/)
  expect(await claims()).toEqual({ src: id })
  expect(listProblems(home.machine)).toMatchObject([{ source: 'database' }])
  expect(readdirSync(dataFolder(home.machine)).filter((name) => /^team\.damaged.*db$/.test(name))).toHaveLength(
    how === 'deleted' ? 0 : 1,
  )
  expect(statSync(storeFile(home.machine)).mode & 0o777).toBe(0o600)
})

test('a database from a newer release is refused, and left untouched', async () => {
  const { baton, home, seat } = testTeam()
  await seat()
  baton.store.database.pragma('user_version = 999')
  baton.store.close()
  const before = readFileSync(storeFile(home.machine))
  expect(await home.cli(['status'])).toMatchObject({ code: 1, stderr: expect.stringContaining('newer release') })
  expect(readFileSync(storeFile(home.machine)).equals(before)).toBe(true)
})
