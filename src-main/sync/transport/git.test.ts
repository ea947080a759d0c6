import { randomBytes } from 'node:crypto'
import { chmodSync, existsSync, readdirSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { listProblems } from '../../system/problems.ts'
import { programFile } from '../../system/programs.ts'
import { day, minute } from '../../system/time.ts'
import { makeRemote, startGitHost } from '../../testing/git-host.ts'
import { makeHome } from '../../testing/home.ts'
import { filesUnder } from '../../testing/share.ts'
import { startSshd } from '../../testing/sshd.ts'
import { pair, stateOf, testDevice, testDevices } from '../../testing/sync.ts'
import { mirrorFolder } from './git-mirror.ts'
import { readGitTarget } from './git-remote.ts'

function newRemote(options = {}) {
  const home = makeHome()
  onTestFinished(home.remove)
  return { home, ...makeRemote(home, options) }
}

async function overHttps(...names) {
  const remote = newRemote()
  const host = await startGitHost(remote.home)
  onTestFinished(host.close)
  return { remote, host, devices: await testDevices(names, { target: host.urlOf(remote), env: host.env }) }
}

const mirrorOf = (device) => mirrorFolder(device.baton.machine, stateOf(device).target)
const kindsOf = (remote) => remote.refs().map((ref) => ref.replace(/[0-9a-f]{32}$/, 'ID'))
const pushesOf = (host) => host.requests.filter((request) => request.endsWith('service=git-receive-pack')).length

describe('the address', () => {
  it.each([
    ['git+ssh://git@host:2222/me/sync.git/', 'ssh://git@host:2222/me/sync.git'],
    ['GIT+HTTPS://me@host/me/sync', 'https://me@host/me/sync'],
    ['git+file:///srv/my sync.git', 'file:///srv/my sync.git'],
  ])('%s is read', (typed, url) => expect(readGitTarget(typed)).toEqual({ kind: 'git', url }))

  it.each([
    'git+ssh://git@host:me/sync.git',
    'git+ssh://-oProxyCommand=x/sync',
    'git+ext::sh',
    'git+http://host/sync',
    'git+https://host',
    'git+file://sync.git',
    'git+file:///a\nb',
  ])('%j is refused', (typed) => expect(() => readGitTarget(typed)).toThrow('not of the form'))

  it('is refused with a password, which the message leaves out', () => {
    expect(() => readGitTarget('git+https://me:dummy@host/sync')).toThrow(/^Leave the password out(?!.*dummy)/)
  })

  it("is never the project's remote, and one that is not there changes nothing", async () => {
    const laptop = testDevice('laptop')
    const remote = newRemote()
    laptop.home.git(laptop.cwd, 'remote', 'add', 'origin', remote.path)
    await expect(laptop.run('sync use', { target: 'origin' })).rejects.toThrow('is not a folder')
    await expect(laptop.run('sync use', { target: `${remote.url}x` })).rejects.toThrow('is not there')
    expect((await laptop.status()).target).toBeNull()
    expect(await laptop.text('sync use', { target: remote.url })).toMatch(/may keep the sealed data.*can start CI/)
  })
})

describe('a git remote', () => {
  it("gets hidden refs without parents, leaves the person's own alone, and is cleared when sync stops", async () => {
    const remote = newRemote()
    remote.home.git(remote.home.repository(), 'push', '-q', remote.path, 'main')
    const [laptop, desk] = await testDevices(['laptop', 'desk'], { target: remote.url })
    const session = laptop.session('One')
    for (const word of ['Two', 'Three']) await laptop.run('sync push', { session: session.prompt(word).id })
    await desk.receive()
    const [head, objects, take] = ['heads/ID', 'objects-ID', 'takes/ID'].map((place) => `refs/baton/v1/${place}`)
    expect(kindsOf(remote)).toEqual([head, head, objects, take, 'refs/heads/main'])
    expect(remote.git('rev-list', '--all', '--min-parents=1')).toBe('')
    expect(laptop.home.git(laptop.cwd, 'for-each-ref', '--format=%(refname)')).toBe('refs/heads/main')
    const mirror = mirrorOf(laptop)
    expect(filesUnder(mirror).filter((file) => statSync(file).mode & 0o077)).toEqual([])
    for (const device of [laptop, desk]) await device.run('sync stop')
    expect(kindsOf(remote)).toEqual([take, 'refs/heads/main'])
    expect(existsSync(mirror)).toBe(false)
  })

  it('that takes only branches is left with empty ones', async () => {
    const remote = newRemote({ branchesOnly: true })
    const [laptop] = await testDevices(['laptop'], { target: remote.url })
    await laptop.run('sync use', { target: remote.url })
    laptop.session('One')
    await laptop.run('sync push')
    await laptop.run('sync stop')
    expect(kindsOf(remote)).toEqual(['checks/write', 'heads/ID', 'objects-ID'].map((at) => `refs/heads/baton/v1/${at}`))
    expect(remote.git('log', '--all', '--format=', '--name-only')).toBe('')
  })

  it('that forbids force-pushes to its branches is refused when it is chosen', async () => {
    const remote = newRemote({ branchesOnly: true })
    remote.git('config', 'receive.denyNonFastForwards', 'true')
    await expect(testDevices(['laptop'], { target: remote.url })).rejects.toThrow(/non-fast-forward.*force-push/)
  })

  it('queues while it is gone, tries seldom, and recovers', async () => {
    const remote = newRemote()
    const [laptop, desk] = await testDevices(['laptop', 'desk'], { target: remote.url })
    laptop.session('Offline')
    renameSync(remote.path, `${remote.path}-away`)
    await expect(laptop.run('sync push')).rejects.toThrow(/is not there.*queued/)
    await laptop.maintain()
    renameSync(`${remote.path}-away`, remote.path)
    await laptop.maintain()
    expect((await laptop.status()).outgoing).toMatchObject([{ state: 'queued' }])
    laptop.home.clock.offset += 5 * minute
    await laptop.maintain()
    expect(listProblems(laptop.baton.machine)).toEqual([])
    await desk.receive()
  })

  it('gets again what a refused push held, and what was deleted from it', async () => {
    const remote = newRemote()
    const [laptop, desk] = await testDevices(['laptop', 'desk'], { target: remote.url })
    laptop.session('Over quota')
    remote.hook('pre-receive', '#!/bin/sh\necho "Quota exceeded" >&2; exit 1\n')
    await expect(laptop.run('sync push')).rejects.toThrow(/Quota exceeded.*queued/)
    remote.hook('pre-receive', '#!/bin/sh\n')
    await laptop.run('sync status')
    expect(await desk.run('sync list')).toHaveLength(1)
    for (const ref of remote.refs()) remote.git('update-ref', '-d', ref)
    remote.git('gc', '-q', '--prune=now')
    await laptop.maintain()
    await desk.receive()
  })

  it.each([
    ['a lock that a killed git left', (mirror) => writeFileSync(join(mirror, 'shallow.lock'), '')],
    ['no HEAD', (mirror) => writeFileSync(join(mirror, 'HEAD'), '')],
    [
      'rotten packs',
      (mirror) => {
        for (const file of filesUnder(mirror).filter((name) => name.endsWith('.pack'))) {
          chmodSync(file, 0o600)
          writeFileSync(file, 'rot')
        }
      },
    ],
  ])('is copied anew when the local copy has %s', async (_, damage) => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'], { target: newRemote().url })
    const session = laptop.session('One')
    await laptop.run('sync push')
    await desk.maintain()
    for (const device of [laptop, desk]) damage(mirrorOf(device))
    await laptop.run('sync push', { session: session.prompt('Quince').id })
    await desk.receive()
    expect(await desk.transcript(session.id)).toContain('Quince')
  })

  it('loses nothing when Baton is killed in a push, which git then carries on with', async () => {
    const remote = newRemote()
    const [laptop, desk] = await testDevices(['laptop', 'desk'], { target: remote.url })
    const session = laptop.session('Write the drafts')
    const drafts = laptop.drafts(20)
    const [begun, goOn] = ['begun', 'go-on'].map((name) => join(remote.path, name))
    remote.hook(
      'pre-receive',
      `#!/bin/sh\nmkdir ${begun} || exit 0\nwhile [ -d ${begun} -a ! -e ${goOn} ]; do sleep 0.1; done\n`,
    )
    const { child, done } = laptop.home.start([process.execPath, programFile('cli'), 'sync', 'push', session.id])
    await expect.poll(() => existsSync(begun), { timeout: 90_000 }).toBe(true)
    child.kill('SIGKILL')
    await done
    await laptop.run('sync push', { session: session.prompt('More').id })
    writeFileSync(goOn, '')
    await desk.receive()
    expect(readdirSync(join(desk.cwd, 'drafts')).sort()).toEqual(drafts)
  })

  it("is not upset by the person's own git settings", async () => {
    const remote = newRemote()
    const laptop = testDevice('laptop')
    const settings = ['push.gpgSign=true', 'commit.gpgSign=true', 'safe.bareRepository=explicit', 'color.ui=always']
    for (const setting of settings) laptop.home.git(laptop.cwd, 'config', '--global', ...setting.split('='))
    laptop.home.env.GIT_DIR = join(laptop.cwd, '.git')
    await laptop.run('sync use', { target: remote.url })
    laptop.session('One')
    expect((await laptop.run('sync push')).bytesSent).toBeGreaterThan(0)
    expect(remote.refs()).toHaveLength(2)
  })

  it('frees the local copies of what has expired', async () => {
    const [laptop, desk] = await testDevices(['laptop', 'desk'], { target: newRemote().url })
    laptop.session('Read the logs').command('cat log', { output: randomBytes(1e6).toString('hex') })
    await laptop.run('sync push')
    await desk.maintain()
    const bytesOf = (device) => filesUnder(mirrorOf(device)).reduce((sum, file) => sum + statSync(file).size, 0)
    for (const device of [laptop, desk]) expect(bytesOf(device)).toBeGreaterThan(1e6)
    for (const device of [laptop, desk]) {
      device.home.clock.offset = 8 * day
      await device.maintain()
      expect(bytesOf(device)).toBeLessThan(100_000)
    }
  })
})

describe('over https', { tags: 'programs' }, () => {
  it('sends in two pushes, moves only what changed, and polls with one fetch', async () => {
    const { host, devices } = await overHttps('laptop', 'desk')
    const [laptop, desk] = devices
    const session = laptop.session('Read the logs').command('cat log', { output: randomBytes(3e6).toString('hex') })
    laptop.drafts(100)
    host.requests.length = 0
    await laptop.run('sync push')
    expect(pushesOf(host)).toBe(2)
    await desk.maintain()
    host.bytesUp = host.bytesDown = 0
    await laptop.run('sync push', { session: session.prompt('And the newer ones').id })
    await desk.receive()
    expect(await desk.transcript(session.id)).toContain('newer ones')
    expect(Math.max(host.bytesUp, host.bytesDown)).toBeLessThan(500_000)
    for (const device of [...devices, ...devices]) await device.maintain()
    host.requests.length = 0
    await desk.maintain()
    expect(host.requests.filter((request) => request.startsWith('GET'))).toHaveLength(1)
  })

  it('lets one of three takers win, though all push at the same moment', async () => {
    const { host, devices } = await overHttps('laptop', 'a', 'b', 'c')
    const [laptop, ...takers] = devices
    laptop.session('Race for it')
    await laptop.run('sync push')
    const together = Promise.withResolvers()
    let arrived = 0
    host.interfere = ({ url }, _, body) => {
      if (!url.endsWith('/git-receive-pack') || !body.includes('/takes/')) return false
      if (++arrived === 3) together.resolve(false)
      return together.promise
    }
    const outcomes = await Promise.allSettled(takers.map((taker) => taker.receive()))
    const winner = takers[outcomes.findIndex(({ status }) => status === 'fulfilled')]
    expect(outcomes.flatMap(({ reason }) => reason?.message ?? [])).toEqual(
      Array(2).fill(expect.stringContaining(`taken by ${winner.name}`)),
    )
  })

  it('takes on a branch everywhere, once a proxy lets one device push nothing else', async () => {
    const { remote, host, devices } = await overHttps('laptop', 'desk')
    const [laptop, desk] = devices
    const limited = testDevice('limited', { cloneOf: laptop, env: host.env })
    limited.home.git(limited.cwd, 'config', '--global', 'http.extraHeader', 'X-Limited: 1')
    host.interfere = ({ headers, url }, response, body) =>
      headers['x-limited'] &&
      url.endsWith('/git-receive-pack') &&
      / refs\/baton|0{40} refs/.test(body.toString('latin1')) &&
      response.writeHead(403).end()
    await pair(limited, desk)
    await limited.run('sync use', { target: laptop.target })
    limited.session('From behind the proxy')
    await limited.run('sync push')
    await desk.receive()
    expect(kindsOf(remote).filter((ref) => ref.includes('takes'))).toEqual(['refs/heads/baton/v1/takes/ID'])
    expect(kindsOf(remote)).toContain('refs/baton/v1/heads/ID')
  })

  it('asks for no password, and stops when it is cancelled', async () => {
    const { host, devices } = await overHttps('laptop')
    const [laptop] = devices
    const asked = join(laptop.home.root, 'asked')
    const askpass = laptop.home.write(join(laptop.home.root, 'askpass'), `#!/bin/sh\n: > ${asked}\n`)
    chmodSync(askpass, 0o755)
    Object.assign(laptop.home.env, { GIT_ASKPASS: askpass, SSH_ASKPASS: askpass })
    laptop.home.git(laptop.cwd, 'config', '--global', 'core.askPass', askpass)
    host.interfere = (_, response) => response.writeHead(401, { 'www-authenticate': 'Basic' }).end()
    await expect(laptop.run('sync list')).rejects.toThrow(/did not let this machine in.*never asks/)
    expect(existsSync(asked)).toBe(false)
    const cancel = new AbortController()
    const hungUp = new Promise((resolve) => {
      host.interfere = (_, response) => {
        cancel.abort()
        return response.on('close', resolve)
      }
    })
    await expect(laptop.run('sync list', {}, { signal: cancel.signal })).rejects.toThrow('Cancelled')
    await hungUp
  })
})

describe('over ssh', { tags: 'programs' }, () => {
  it('hands a session over, and never asks for a passphrase', async () => {
    const remote = newRemote()
    const sshd = await startSshd(remote.home)
    onTestFinished(sshd.remove)
    const laptop = testDevice('laptop')
    const desk = testDevice('desk', { cloneOf: laptop })
    await pair(laptop, desk)
    for (const { home, run } of [laptop, desk]) {
      await run('sync use', { target: `git+ssh://${sshd.admit(home)}${remote.path}` })
    }
    const session = laptop.session('Over ssh')
    await laptop.run('sync push')
    expect((await desk.receive()).session).toBe(session.id)

    const folder = readdirSync(remote.home.root).find((name) => name.startsWith('sshd-'))
    const key = join(remote.home.root, folder, 'client')
    await remote.home.start(['ssh-keygen', '-q', '-p', '-P', '', '-N', 'dummy-phrase', '-f', key]).done
    const askpass = laptop.home.write(join(laptop.home.root, 'askpass'), '#!/bin/sh\necho dummy-phrase\n')
    chmodSync(askpass, 0o755)
    const asking = { SSH_ASKPASS: askpass, SSH_ASKPASS_REQUIRE: 'force', GIT_SSH_COMMAND: 'ssh -o BatchMode=no' }
    Object.assign(laptop.home.env, asking)
    expect(laptop.home.git(laptop.cwd, 'ls-remote', `ssh://devbox${remote.path}`)).toContain('refs/baton')
    await expect(laptop.run('sync list')).rejects.toThrow(/did not let this machine in.*Permission denied/)
  })
})
