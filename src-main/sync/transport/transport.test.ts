/** @module-tag programs */

import { mkdirSync, readdirSync, renameSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest'
import { eachAtOnce } from '../../system/at-once.ts'
import { makeRemote } from '../../testing/git-host.ts'
import { makeHome } from '../../testing/home.ts'
import { startProxy, startS3 } from '../../testing/s3.ts'
import { readCredentials, readS3Target } from './aws.ts'
import { readGitTarget } from './git-remote.ts'
import { openTransport } from './open.ts'

let s3: Awaited<ReturnType<typeof startS3>>
beforeAll(async () => {
  s3 = await startS3()
})
afterAll(() => s3?.remove())

const bytes = (text) => Buffer.from(text)
const text = (found) => found && Buffer.from(found).toString()

function homeWith(env = {}) {
  const home = makeHome()
  Object.assign(home.env, env)
  onTestFinished(home.remove)
  return home
}

async function open(kind, env = s3.env, url = s3.newUrl()) {
  const home = homeWith(env)
  const path = join(home.root, 'share')
  const remote = kind.startsWith('git') && makeRemote(home, { branchesOnly: kind !== 'git' })
  const target =
    kind === 's3' ? await readS3Target(home.machine, url) : remote ? readGitTarget(remote.url) : { kind, path }
  const transport = await openTransport(home.machine, target)
  onTestFinished(() => transport.close())
  await transport.prepare()
  return { transport, path }
}

async function behindProxy() {
  const proxy = await startProxy(s3.endpoint)
  onTestFinished(proxy.close)
  return { proxy, ...(await open('s3', proxy.env)) }
}

const answer = (response, status, code) => response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`)

describe.each(['folder', 's3', 'git', 'git with only branches'])('%s', (kind) => {
  it('stores, lists, replaces and removes', async () => {
    const { transport } = await open(kind)
    expect(await transport.list('heads')).toEqual([])
    expect(await transport.get('heads/a')).toBeUndefined()
    await transport.put('heads/a', bytes('one'))
    await transport.put('heads/deeper/b', bytes('other'))
    const before = await transport.list('heads')
    expect(before.map(({ name }) => name)).toEqual(['heads/a'])
    expect(await transport.list('heads')).toEqual(before)
    await transport.put('heads/a', bytes('second'))
    expect((await transport.list('heads'))[0].version).not.toBe(before[0].version)
    expect(text(await transport.get('heads/a'))).toBe('second')
    await transport.remove('heads/a')
    await transport.remove('heads/a')
    expect(await transport.list('heads')).toEqual([])
  })

  it('lets one of several writers create a name', async () => {
    const { transport } = await open(kind)
    const won = await Promise.all([0, 1, 2].map((writer) => transport.create('takes/x', bytes(String(writer)))))
    expect(won.filter(Boolean)).toHaveLength(1)
    expect(text(await transport.get('takes/x'))).toBe(String(won.indexOf(true)))
    expect(await transport.list('takes')).toHaveLength(1)
  })
})

describe('a folder', () => {
  it('is never written into while its mount is gone', async () => {
    const { transport, path } = await open('folder')
    await transport.put('heads/a', bytes('one'))
    expect(statSync(join(path, 'baton-v1/heads/a')).mode & 0o777).toBe(0o600)
    renameSync(path, `${path}-away`)
    mkdirSync(path)
    for (const action of ['put', 'create', 'get', 'list', 'remove']) {
      await expect(transport[action]('heads/a', bytes('two'))).rejects.toThrow('not mounted')
    }
    expect(readdirSync(path)).toEqual([])
    renameSync(`${path}-away`, path)
    expect(text(await transport.get('heads/a'))).toBe('one')
  })
})

describe('S3', () => {
  it('lists past the end of a page', async () => {
    const { transport, proxy } = await behindProxy()
    const names = Array.from({ length: 1003 }, (_, index) => `many/${String(index).padStart(4, '0')}`)
    await eachAtOnce(names, (name) => transport.put(name, bytes('')))
    expect((await transport.list('many')).map(({ name }) => name)).toEqual(names)
    expect(proxy.requests.at(-1)).toContain('continuation-token')
  })

  it('repeats a request after a 503, a 409 and a body that breaks off', async () => {
    const { transport, proxy } = await behindProxy()
    const faults = [
      (response) => answer(response, 503, 'SlowDown'),
      (response) => answer(response, 409, 'ConditionalRequestConflict'),
    ]
    proxy.interfere = (_, response) => faults.shift()?.(response)
    expect(await transport.create('takes/x', bytes('mine'))).toBe(true)
    faults.push((response) => {
      response.writeHead(200, { 'content-length': 4 }).write('mi', () => response.destroy())
      return true
    })
    expect(text(await transport.get('takes/x'))).toBe('mine')
    expect(faults).toEqual([])
  })

  it('names wrong credentials, a missing bucket and a server that is down', async () => {
    await expect(open('s3', { ...s3.env, AWS_SECRET_ACCESS_KEY: 'dummy-wrong' })).rejects.toThrow(
      'refused the credentials (SignatureDoesNotMatch)',
    )
    await expect(open('s3', s3.env, 's3://absent/x')).rejects.toThrow('no bucket "absent"')
    const { transport, proxy } = await behindProxy()
    proxy.interfere = (request) => request.destroy()
    await expect(transport.list('heads')).rejects.toThrow('cannot be reached')
  })

  it("takes nothing from this process's own environment", async () => {
    for (const [name, value] of Object.entries(s3.env)) vi.stubEnv(name, value)
    vi.stubEnv('AWS_USE_FIPS_ENDPOINT', 'true')
    onTestFinished(() => vi.unstubAllEnvs())
    await expect(open('s3', { ...s3.env, AWS_ACCESS_KEY_ID: '' })).rejects.toThrow('There are no keys')
    await open('s3')
  })

  it.each([
    ['clean', (ini) => ini],
    ['with a BOM and CRLF', (ini) => `\ufeff${ini.replaceAll('\n', '\r\n\r\n')}`],
    ['as UTF-16', (ini) => Buffer.from(`\ufeff${ini}`, 'utf16le')],
  ])('reads a profile saved %s', async (_, save) => {
    const home = homeWith({ AWS_PROFILE: 'work' })
    const keys =
      '[work]\naws_access_key_id = id ; mine\naws_secret_access_key=dummy\n[default]\naws_access_key_id = no\n'
    home.write(join(home.folder, '.aws/credentials'), save(keys))
    home.write(join(home.folder, '.aws/config'), save(`[profile work]\nregion = eu-1\nendpoint_url = ${s3.endpoint}\n`))
    const target = await readS3Target(home.machine, 's3://team//baton/')
    expect(target).toMatchObject({ bucket: 'team', prefix: 'baton', region: 'eu-1', endpoint: s3.endpoint })
    expect(await readCredentials(home.machine, target)).toEqual({ accessKeyId: 'id', secretAccessKey: 'dummy' })
  })
})
