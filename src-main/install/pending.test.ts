import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { markProcess } from '../testing/claude-session.ts'
import { testDevices } from '../testing/sync.ts'

/** The laptop's work rests on a pushed commit that the desk has yet to fetch. */
async function oneFetchBehind() {
  const [laptop, desk] = await testDevices(['laptop', 'desk'])
  const origin = join(laptop.home.root, 'origin.git')
  laptop.home.git(laptop.cwd, 'clone', '-q', '--bare', '.', origin)
  laptop.home.git(laptop.cwd, 'remote', 'add', 'origin', origin)
  desk.home.git(desk.cwd, 'remote', 'set-url', 'origin', origin)
  laptop.home.git(laptop.cwd, 'commit', '-qm', 'Later', '--allow-empty')
  laptop.home.git(laptop.cwd, 'push', '-q', 'origin', 'main')
  laptop.home.write(join(laptop.cwd, 'cart.js'), 'draft')
  const session = laptop.session('Add the discount')
  const { id } = await laptop.run('sync push')
  const { file } = await laptop.run('export', { session: id, output: join(laptop.home.root, 'c.baton') })
  return { desk, session, id, file, cart: () => readFileSync(join(desk.cwd, 'cart.js'), 'utf8') }
}

test.each(['sync receive', 'import', 'restore'])(
  'work that waits for a fetch is applied by %s, after more turns',
  async (door) => {
    const { desk, session, id, file, cart } = await oneFetchBehind()
    expect((await desk.receive()).text).toMatch(
      new RegExp(`was not applied.*git fetch.*baton restore ${id} --fetch`, 's'),
    )
    expect(await desk.run('imports pending')).toMatchObject([{ checkpoint: id, session: session.id, needsFetch: true }])
    expect(await desk.offers()).toMatchObject([{ standing: 'work-waiting' }])
    await expect(desk.run('restore', { checkpoint: id, yes: true })).rejects.toThrow('add --fetch')

    await desk.append(session.id, 'One more turn')
    markProcess(desk.home, { id: session.id, cwd: desk.cwd }, 'idle')
    const transcript = await desk.transcript(session.id)
    const input = { 'sync receive': { id }, import: { file }, restore: { checkpoint: id } }[door]
    await desk.run(door, { ...input, fetch: true, yes: true })
    expect([cart(), await desk.transcript(session.id), await desk.run('imports pending')]).toEqual([
      'draft',
      transcript,
      [],
    ])

    await desk.run(door === 'restore' ? 'restore undo' : 'imports undo')
    expect(await desk.run('imports pending')).toMatchObject([{ checkpoint: id, blocked: null }])
  },
)

test('a fetch that fails still lets the conversation in, and work that waits can be dismissed', async () => {
  const { desk, id, cart } = await oneFetchBehind()
  const url = desk.home.git(desk.cwd, 'remote', 'get-url', 'origin')
  desk.home.git(desk.cwd, 'remote', 'set-url', 'origin', `${url}-gone`)
  expect((await desk.receive({ fetch: true })).outcome.pending).toContain('git fetch failed')
  await desk.run('imports dismiss', { checkpoint: id })
  expect([await desk.run('imports pending'), (await desk.offers())[0].standing]).toEqual([[], 'here'])
  desk.home.git(desk.cwd, 'remote', 'set-url', 'origin', url)
  await desk.run('restore', { checkpoint: id, fetch: true, yes: true })
  expect(cart()).toBe('draft')
})
