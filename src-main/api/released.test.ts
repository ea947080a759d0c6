import { cpSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { dataFolder } from '../system/machine.ts'
import { testBaton } from '../testing/baton.ts'

// Each folder holds what one release stored. They are never made again.
const releases = join(import.meta.dirname, 'fixtures')
const texts = (list) => list.map(({ text }) => text)

/** The same seat is in the database and in the capsule. Its next packet draws on every part of it. */
async function expectWholeSeat(run, relief, cwd) {
  const { successor } = await run('relief approve', { id: relief, cwd, yes: true, launch: false })
  const { claims } = await run('status')
  expect(claims.map(({ target, holder }) => [target, holder]).sort()).toEqual([
    ['src/cart.ts', successor],
    ['task:SHOP-1', successor],
  ])
  expect(texts(await run('note list', { as: successor }))).toEqual(['Totals round down.'])
  expect(texts(await run('inbox', { as: successor }))).toEqual(['Is the date in UTC?'])
  const { text } = await run('packet', { instance: successor })
  expect(text).toContain('Pinned constraint: <person>Never touch prices.json.</person>')
  for (const part of ['Add coupons to the cart.', 'Coupons expire.', 'Add the expiry date.'])
    expect(text).toContain(part)
  expect(await run('verify')).toEqual({ ok: true, faults: [] })
}

describe.each(readdirSync(releases))('what release %s stored', (release) => {
  test('its database and checkpoints open whole', async () => {
    const { home, run } = testBaton()
    cpSync(join(releases, release, 'data'), dataFolder(home.machine), { recursive: true })
    const [open, earlier] = await run('relief list')
    expect([open.state, earlier.state, earlier.successor]).toEqual(['requested', 'approved', open.predecessor])
    expect((await run('checkpoints')).some(({ pinned }) => pinned)).toBe(true)
    await expectWholeSeat(run, open.id, home.repository())
  })

  test('its capsule installs whole', async () => {
    const { home, run } = testBaton()
    const cwd = join(home.folder, 'shop')
    home.write(join(cwd, '.gitignore'), '')
    home.git(cwd, 'init', '-q')
    const { session, launch } = await run('import', { file: join(releases, release, 'session.baton'), cwd, yes: true })
    expect(texts((await run('brief', { session })).instructions)).toEqual(['Coupons expire.'])
    expect(readFileSync(join(launch.cwd, 'src/coupon.ts'), 'utf8')).toBe('export const coupons = []\n')
    await expectWholeSeat(run, (await run('relief list'))[0].id, launch.cwd)
  })
})
