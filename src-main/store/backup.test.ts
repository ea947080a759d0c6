import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { dataFolder } from '../system/machine.ts'
import { listProblems } from '../system/problems.ts'
import { programFile } from '../system/programs.ts'
import { testTeam } from '../testing/team.ts'
import { backUp } from './backup.ts'
import { tryLock } from './lock.ts'
import { backupFile, storeFile } from './store.ts'

test.each([
  ['overwritten', (file) => writeFileSync(file, 'not a database '.repeat(500))],
  ['zero-filled after its first page', (file) => writeFileSync(file, readFileSync(file).fill(0, 4096))],
  ['cut short', (file) => writeFileSync(file, readFileSync(file).subarray(0, 20_000))],
  ['emptied', (file) => writeFileSync(file, '')],
  ['deleted', (file) => rmSync(file)],
])('a database that was %s is named, set aside and restored', async (how, damage) => {
  const { baton, home, run, joinSession, claims } = testTeam()
  const { id } = await joinSession()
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

test('backups are made in turn, so the last holds every change', async () => {
  const { baton, home, joinSession } = testTeam()
  await joinSession()
  const release = tryLock(`${dataFolder(home.machine)}/backup.lock`, 'exclusive')
  baton.store.run("INSERT INTO settings VALUES ('first', '1')")
  const waiting = backUp(baton.store)
  baton.store.run("INSERT INTO settings VALUES ('made meanwhile', '1')")
  release()
  await waiting
  expect(readFileSync(backupFile(home.machine)).includes('made meanwhile')).toBe(true)
})

test('when no file may grow, the message names that rather than an I/O error', async () => {
  const { baton, home, joinSession } = testTeam()
  await joinSession()
  baton.close()
  const limited = ['sh', '-c', 'ulimit -f 0 && exec "$@"', 'sh', process.execPath, programFile('cli')]
  expect((await home.start([...limited, 'status']).done).stderr).toContain('A file-size limit was reached')
})

test('a database from a newer release is refused, and left untouched', async () => {
  const { baton, home, joinSession } = testTeam()
  await joinSession()
  baton.store.database.pragma('user_version = 999')
  baton.store.close()
  const before = readFileSync(storeFile(home.machine))
  expect(await home.cli(['status'])).toMatchObject({ code: 1, stderr: expect.stringContaining('newer release') })
  expect(readFileSync(storeFile(home.machine)).equals(before)).toBe(true)
})
