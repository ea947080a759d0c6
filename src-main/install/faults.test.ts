import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { dataFolder } from '../system/machine.ts'
import { twoMachines } from '../testing/capsule.ts'

/** Counts the calls that change files outside git, and at the one that `FAULT` names dies or fails. */
const faulty = `
const fs = require('node:fs')
const [kind, at] = process.env.FAULT.split(':')
let calls = 0
function wrap(owner, name, counts = () => true) {
  const real = owner[name]
  owner[name] = function (...args) {
    if (counts(args) && ++calls === Number(at)) {
      if (kind === 'kill') process.kill(process.pid, 'SIGKILL')
      throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC', syscall: name })
    }
    return real.apply(this, args)
  }
}
const outsideBaton = (path) => !/\\.local.share|Application Support/.test(path)
wrap(fs, 'renameSync', ([, to]) => outsideBaton(to))
wrap(fs.promises, 'open', ([path, flags]) => flags === 'wx' && /\\.tmp$|capsule-\\w+.0$/.test(path))
wrap(fs, 'rmSync', ([path]) => kind === 'kill' && /\\.jsonl$/.test(path))
`

test.each(['kill', 'full'])(
  'after a fault (%s) at any write, a second import completes, and its undo is whole',
  async (kind) => {
    const { a, b } = twoMachines()
    const session = a.claude().prompt('Fix the cart.').reply('Fixed.')
    // The copy here lies under another folder, so the import adds, replaces and removes.
    await b.take(await a.send(session.id), { cwd: b.home.repository('old'), work: false })
    session.prompt('More.')
    a.home.write(join(a.home.folder, '.claude/tasks', session.id, '1.json'), '{}')
    a.home.write(join(a.cwd, 'cart.js'), 'two\n')
    const file = await a.send(session.id)
    const before = b.files()
    await b.take(file)
    const after = b.files()
    await b.run('imports undo')
    const preload = b.home.write(join(b.home.root, 'faulty.cjs'), faulty)

    let faults = 0
    for (; ; faults++) {
      const env = { NODE_OPTIONS: `--require ${preload}`, FAULT: `${kind}:${faults + 1}` }
      const { code, stderr } = await b.home.cli(['import', file, '--cwd', b.cwd, '--yes'], { env })
      if (code === 0) break
      if (kind === 'full') expect([stderr, b.files()]).toEqual([expect.stringContaining('The disk is full'), before])
      else expect(code).toBe(null)
      expect(await b.run('verify')).toMatchObject({ ok: true })
      await b.take(file)
      expect(b.files()).toEqual(after)
      await b.run('imports undo')
      expect(b.files()).toEqual(before)
    }
    expect(faults).toBeGreaterThan(4)
  },
)

test('verify names an import that can no longer be undone', async () => {
  const { a, b } = twoMachines()
  const session = a.claude().prompt('One.')
  await b.take(await a.send(session.id))
  session.prompt('Two.')
  const { id } = await b.take(await a.send(session.id))
  expect(await b.run('verify')).toEqual({ ok: true, faults: [] })
  rmSync(join(dataFolder(b.home.machine), 'checkpoints/chunks'), { recursive: true })
  expect((await b.run('verify')).faults).toContainEqual(expect.stringContaining(`import ${id} cannot be undone`))
  const before = b.files()
  await expect(b.run('imports undo')).rejects.toThrow('nothing was changed')
  expect(b.files()).toEqual(before)
})
