import { existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Refusal } from '../system/errors.ts'
import { listAncestors } from '../team/ancestors.ts'
import { checkEdit } from '../team/guard.ts'
import { twoMachines } from '../testing/capsule.ts'
import { markProcess } from '../testing/claude-session.ts'
import { codexSession } from '../testing/codex-session.ts'
import { bareEnv, installOnHost, startSshd } from '../testing/sshd.ts'

/** `a` is the person's machine, with a session that holds a claim and a note. `b` is the host `devbox`. */
async function start() {
  const { a, b } = twoMachines()
  const sshd = await startSshd(b.home, bareEnv(b.home))
  onTestFinished(sshd.remove)
  sshd.admit(a.home, 'devbox', { droppable: true })
  installOnHost(b.home)
  const session = a.claude().prompt('Fix the cart.').edit('cart.js').reply('Fixed.')
  const { id } = session
  a.home.write(join(a.cwd, 'cart.js'), 'two\n')
  const { instance } = await a.run('join', { member: 'coder', session: id })
  await a.run('claim', { target: 'cart.js', as: instance })
  await a.run('note add', { text: 'Totals are in cents.', as: instance })
  const move = (name) => (input?, call?) =>
    a.run(name, { host: 'devbox', launch: false, yes: !call?.confirm, ...input }, { cwd: a.cwd, ...call })
  return { a, b, sshd, session, id, instance, pass: move('pass'), take: move('take') }
}

const cart = ({ cwd }) => readFileSync(join(cwd, 'cart.js'), 'utf8')
const claims = async ({ run }) => (await run('status', { all: true })).claims.map(({ target }) => target)
const isFenced = ({ baton, cwd }, id) => /was replaced/.test(checkEdit(baton.store, { id }, [join(cwd, 'x')]) ?? '')

async function expectHeld(holder, other, id, text) {
  expect([cart(holder), await claims(holder), isFenced(holder, id)]).toEqual([text, ['cart.js'], false])
  expect([await claims(other), isFenced(other, id)]).toEqual([[], true])
  expect((await holder.run('sessions')).map((session) => [session.id, session.cwd])).toEqual([[id, holder.cwd]])
}

/** Has the host hold back the first message of this name, in either direction, and drops the line there. */
async function dropAt({ b, sshd }, name, move) {
  const [reached, ended] = [join(b.home.root, 'reached'), join(b.home.root, 'ended')]
  const relay = `
    const { writeFileSync } = require('node:fs')
    const child = require('node:child_process').spawn(process.execPath, process.argv.slice(2), { stdio: ['pipe', 'pipe', 'ignore'] })
    let held = false
    for (const [from, to] of [[process.stdin, child.stdin], [child.stdout, process.stdout]]) {
      to.on('error', () => {})
      from.on('data', (bytes) => {
        const at = bytes.indexOf(Buffer.from('${Buffer.from(name === 'capsule' ? [0x28, 0xb5, 0x2f, 0xfd] : `{"name":"${name}"`).toString('hex')}', 'hex'))
        if (!held) to.write(at < 0 ? bytes : bytes.subarray(0, at + 2))
        if (at >= 0) held = !writeFileSync(${JSON.stringify(reached)}, '')
      })
    }
    process.stdin.on('end', () => (child.stdin.end(), child.stdout.destroy()))
    child.on('exit', () => (writeFileSync(${JSON.stringify(ended)}, ''), process.exit()))`
  installOnHost(b.home, undefined, [b.home.write(join(b.home.root, 'relay.cjs'), relay)])
  const outcome = move().catch((error) => error)
  await vi.waitUntil(() => existsSync(reached), 60_000)
  sshd.drop()
  await vi.waitUntil(() => existsSync(ended), 60_000)
  installOnHost(b.home)
  for (const file of [reached, ended]) rmSync(file)
  return outcome
}

describe('over a real sshd', { tags: ['programs'] }, () => {
  test('a session goes to a host and comes back, with its work, claims and notes, after one question each', async () => {
    const { a, b, id, instance, pass, take } = await start()
    const confirm = vi.fn()
    const passed = await pass({}, { confirm })
    expect(confirm).toHaveBeenCalledOnce()
    expect(confirm.mock.calls[0][0]).toContain(`│ Folder: ${b.cwd}`)
    expect(passed).toMatchObject({ session: id, launch: { argv: expect.arrayContaining(['ssh', '-t', 'devbox']) } })
    await expectHeld(b, a, id, 'two\n')
    expect(await b.run('note list', { as: instance })).toMatchObject([{ text: 'Totals are in cents.' }])
    expect(readFileSync((await b.run('sessions'))[0].file, 'utf8')).toContain(`and is now \\"${b.cwd}\\"`)

    b.claude(id).prompt('Round it down.').edit('cart.js').reply('Done.')
    b.home.write(join(b.cwd, 'cart.js'), 'three\n')
    const other = b.claude().prompt('Something else.').reply('Done.')
    const taken = await take({}, { confirm })
    expect(confirm).toHaveBeenCalledTimes(2)
    expect(taken).toMatchObject({ session: id, launch: { cwd: a.cwd, argv: expect.arrayContaining(['--resume', id]) } })
    await expectHeld(a, b, id, 'three\n')
    expect(await a.instructions(id)).toEqual(['Fix the cart.', 'Round it down.'])
    await expect(take()).rejects.toThrow(new RegExp(`Several sessions.*${other.id}`, 's'))
  })

  test('a session that never joined, and gets a new id on each machine, is taken back by its first id', async () => {
    const { a, b, pass, take } = await start()
    const { id } = codexSession(a.home, { cwd: a.cwd }).prompt('Add coupons.').reply('Added.')
    const there = await pass({ session: id })
    expect([there.session === id, isFenced(a, id)]).toEqual([false, true])
    expect(await take({ session: id })).toMatchObject({ session: id })
    expect([isFenced(a, id), isFenced(b, there.session)]).toEqual([false, true])
  })

  test('work that was handed on at the host comes back as its successor, with the chain and the claims', async () => {
    const { a, b, id, instance, pass, take } = await start()
    await pass()
    b.home.install('claude')
    const { successor, launch } = await b.run('pass', { session: id, to: 'fresh', yes: true, launch: false })
    const fresh = launch.argv[launch.argv.indexOf('--resume') + 1]
    b.claude(fresh).prompt('Add the tax.').reply('Added.')
    b.claude().prompt('Something else.').reply('Done.')
    expect(await take()).toMatchObject({ session: fresh })
    expect((await a.run('status', { all: true })).claims).toMatchObject([{ target: 'cart.js', holder: successor }])
    expect(listAncestors(a.baton.store, successor).map((one) => one.instance)).toEqual([instance])
    expect([isFenced(a, id), isFenced(a, fresh), isFenced(b, fresh)]).toEqual([true, false, true])
  })

  test.each(['hello', 'request', 'capsule', 'preview', 'go', 'progress', 'arrived', 'left'])(
    'a line that drops at "%s" loses nothing in either direction, and running the command again finishes the move',
    async (stage) => {
      const machines = await start()
      const { a, b, id, pass, take } = machines
      const hasFenced = stage === 'left'
      const stopped = await dropAt(machines, stage, pass)
      expect([stopped instanceof Refusal, isFenced(a, id), cart(a)]).toEqual([!hasFenced, hasFenced, 'two\n'])
      if (!hasFenced) expect(stopped.message).toContain(`To finish it, run: baton pass ${id} --host devbox`)
      // The host first reports progress in the middle of its install, which it finishes alone.
      expect(cart(b)).toBe(['progress', 'arrived', 'left'].includes(stage) ? 'two\n' : 'one\n')
      await pass()
      await expectHeld(b, a, id, 'two\n')

      b.claude(id).prompt('Round it down.').edit('cart.js').reply('Done.')
      b.home.write(join(b.cwd, 'cart.js'), 'three\n')
      expect((await dropAt(machines, stage, take)).message).toContain('To finish it, run: baton take devbox')
      expect([isFenced(b, id), cart(b)]).toEqual([hasFenced, 'three\n'])
      await take()
      await expectHeld(a, b, id, 'three\n')
    },
  )

  test('a move is finished although the copy on the host has gone on since the line dropped', async () => {
    const machines = await start()
    const { a, b, id, pass } = machines
    await dropAt(machines, 'arrived', pass)
    b.claude(id).prompt('Round it down.').reply('Done.').mark('idle')
    expect(await pass()).toMatchObject({ launch: null, text: expect.stringContaining('has all of this conversation') })
    await expectHeld(b, a, id, 'two\n')
    expect(await b.instructions(id)).toEqual(['Fix the cart.', 'Round it down.'])
  })

  test('what the source does while the person reads is shown and sent too', async () => {
    const { a, b, id, session, instance, pass } = await start()
    const meanwhile = [
      () => a.home.write(join(a.cwd, 'cart.js'), '2.0\n'),
      () => session.prompt('And the tax.').reply('Done.'),
    ]
    const confirm = vi.fn(async () => void meanwhile.shift()?.())
    await a.run('send', { to: instance, text: 'Hello' })
    await pass({}, { confirm })
    expect(confirm.mock.calls.map(([text]) => [/has changed since/.test(text), /And the tax/.test(text)])).toEqual([
      [false, false],
      [true, false],
      [true, true],
    ])
    await expectHeld(b, a, id, '2.0\n')
    expect(await b.run('inbox', { as: instance })).toMatchObject([{ text: 'Hello' }])
  })

  test('what the source does while the host installs follows it, and one that never stops is not fenced', async () => {
    const { a, b, id, session, instance, pass } = await start()
    // It takes one more turn each time that it has been sent.
    let turns = 0
    const progress = ({ label, done, total }) =>
      label === 'Sending the session' && done === total && session.prompt(`Turn ${++turns}.`).reply('Done.')
    session.mark('busy')
    await expect(pass({}, { progress })).rejects.toThrow(/kept changing.*not fenced.*To finish it/s)
    expect([turns, isFenced(a, id), await claims(a)]).toEqual([3, false, ['cart.js']])

    let claimed: Promise<unknown> | undefined
    const claim = ({ label }) => {
      if (label === 'Sending the session') claimed ??= a.run('claim', { target: 'task:TAX', as: instance })
    }
    expect((await pass({}, { progress: claim })).text).toContain('in the middle of a turn, and no hook')
    await claimed
    expect((await claims(b)).sort()).toEqual(['cart.js', 'task:TAX'])
    expect(await b.instructions(id)).toEqual(['Fix the cart.', 'Turn 1.', 'Turn 2.', 'Turn 3.'])
  })

  test('a file that another program keeps writing does not hold the move up, and is named', async () => {
    const { a, id, pass } = await start()
    let writes = 0
    const confirm = async () => void a.home.write(join(a.cwd, 'cart.js'), `${++writes}\n`)
    expect((await pass({}, { confirm })).text).toMatch(/the change stays behind:\n {2}cart\.js/)
    expect([writes, isFenced(a, id)]).toEqual([2, true])
  })

  test('a no, or a host that cannot take all of the work, changes nothing on either machine', async () => {
    const { a, b, id, pass, take } = await start()
    const before = b.files()
    await expect(pass({ yes: false })).rejects.toThrow('the copy here is fenced')
    await expect(pass({ cwd: 'nowhere' })).rejects.toThrow(`│ ${join(b.home.folder, 'nowhere')} is not a folder.`)
    await expect(pass({ cwd: b.home.folder })).rejects.toThrow('The work cannot be applied.')
    await expect(take()).rejects.toThrow('devbox has no session of the project shop.')
    expect([b.files(), isFenced(a, id), await claims(a)]).toEqual([before, false, ['cart.js']])

    await pass()
    b.claude(id).prompt('Round it down.').reply('Done.')
    markProcess(a.home, { id, cwd: a.cwd }, 'idle')
    await expect(take()).rejects.toThrow('is running here. Quit it')
    await expect(pass({ session: id, host: 'other' })).rejects.toThrow('taken by the device "devbox"')
    await expectHeld(b, a, id, 'two\n')
  })

  test('the host fetches the commit that the work rests on', async () => {
    const { a, b, id, pass } = await start()
    a.home.git(a.cwd, 'commit', '-qam', 'Second')
    a.home.git(a.cwd, 'remote', 'add', 'origin', a.cwd)
    a.home.git(a.cwd, 'fetch', '-q')
    await pass()
    await expectHeld(b, a, id, 'two\n')
    expect(b.home.git(b.cwd, 'log', '-1', '--format=%s')).toBe('Second')
  })

  test("a folder's name stays text, and one that the shell here expanded is read in the host's home", async () => {
    const { a, b, id, pass } = await start()
    const name = `it's "$(touch ran)" \`touch ran\` \\ ; *`
    b.home.git(b.home.folder, 'clone', '-q', a.cwd, name)
    const { launch } = await pass({ cwd: join(a.home.folder, name) })
    await expectHeld({ ...b, cwd: join(b.home.folder, name) }, a, id, 'two\n')
    expect([existsSync(join(b.home.folder, 'ran')), launch.argv.join(' ').includes('touch')]).toEqual([false, false])
  })

  test("Baton is found where only the login shell knows it, with that shell's variables and in spite of its noise", async () => {
    const { b, sshd, pass } = await start()
    rmSync(join(b.home.folder, '.local/bin/baton'))
    await expect(pass()).rejects.toThrow('Baton is not installed on devbox.')

    const older = b.home.write(
      join(b.home.root, 'older.cjs'),
      `console.error("error: unknown command 'host'"); process.exit(2)`,
    )
    installOnHost(b.home, '.local/share/baton/bin', [older])
    await expect(pass()).rejects.toThrow('Baton on devbox is too old')

    installOnHost(b.home, 'my tools')
    const profile = 'echo Welcome; read answer; export PATH="$HOME/my tools:$PATH" CLAUDE_CONFIG_DIR="$HOME/work"'
    b.home.write(join(b.home.folder, '.bash_profile'), profile)
    const noisy = b.home.write(join(b.home.root, 'noisy.sh'), 'echo You have mail')
    sshd.setLogin({ ...bareEnv(b.home), SHELL: '/bin/bash', BASH_ENV: noisy }, '/bin/bash')
    await pass()
    expect(existsSync(join(b.home.folder, 'work/projects'))).toBe(true)
  })

  test('a host that is this machine, or that cannot be reached, is refused', async () => {
    const { a, b, id, sshd, pass } = await start()
    await expect(pass({ host: 'other' })).rejects.toThrow('ssh could not reach other.\n│ ')
    sshd.setLogin({ ...bareEnv(b.home), BATON_HOME: join(a.home.folder, '.local/share/baton') })
    await expect(pass()).rejects.toThrow('the same data folder')
    expect(isFenced(a, id)).toBe(false)
  })
})
