import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, rmSync } from 'node:fs'
import { createServer as createHttpServer, request } from 'node:http'
import { createServer } from 'node:net'
import { delimiter, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { assertThrowaway, makeHome } from './home.ts'

const keys = { accessKey: 'dummy-id', secretKey: 'dummy-secret' }
const bucket = 'baton'
const parts = ['s3', 'filer', 'master', 'volume']

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server.address().port
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer())
  const ports = await Promise.all(servers.map(listen))
  await Promise.all(servers.map((server) => once(server.close(), 'close')))
  return ports
}

const awsEnv = (endpoint) => ({
  AWS_ENDPOINT_URL: endpoint,
  AWS_ACCESS_KEY_ID: keys.accessKey,
  AWS_SECRET_ACCESS_KEY: keys.secretKey,
  AWS_REGION: 'us-east-1',
  AWS_EC2_METADATA_DISABLED: 'true',
})

/** A real SeaweedFS on loopback that checks signatures, with one bucket. The caller calls `remove`. */
export async function startS3() {
  const home = makeHome()
  const data = join(home.root, 'data')
  mkdirSync(data)
  const identities = [{ name: 'test', credentials: [keys], actions: ['Admin', 'Read', 'Write', 'List'] }]
  const config = home.write(join(home.root, 's3.json'), JSON.stringify({ identities }))
  const ports = await freePorts(8)
  const flags = parts.flatMap((part, index) => [
    `-${part}.port=${ports[2 * index]}`,
    `-${part}.port.grpc=${ports[2 * index + 1]}`,
  ])
  const endpoint = `http://127.0.0.1:${ports[0]}`
  const env = { ...home.env, PATH: [home.env.PATH, process.env.PATH].join(delimiter) }
  assertThrowaway(env)
  let server: ChildProcess

  async function start() {
    server = spawn(
      'weed',
      [
        ...['server', '-s3', '-ip=127.0.0.1', '-ip.bind=127.0.0.1', '-master.telemetry=false', ...flags],
        ...[`-dir=${data}`, `-s3.config=${config}`, '-s3.port.iceberg=0', '-master.volumeSizeLimitMB=256'],
        ...['-volume.max=32', '-volume.minFreeSpace=0', '-master.raftHashicorp', '-master.electionTimeout=1s'],
        ...[`-s3.localSocket=${join(home.root, 's3.sock')}`, `-filer.localSocket=${join(home.root, 'filer.sock')}`],
      ],
      { cwd: home.root, env, stdio: ['ignore', 'ignore', 'pipe'] },
    )
    let log = ''
    server.stderr.on('data', (text) => {
      log = (log + text).slice(-4000)
    })
    await once(server, 'spawn').catch((cause) => {
      throw new Error('SeaweedFS (`weed`) is not on the PATH. `npm test` installs it.', { cause })
    })
    const deadline = Date.now() + 100_000
    while (!(await takesWrites())) {
      if (server.exitCode !== null || Date.now() > deadline) throw new Error(`SeaweedFS did not start:\n${log}`)
      await setTimeout(100)
    }
  }

  /** Its own file interface needs no signature, and writing there makes the bucket. */
  async function takesWrites() {
    try {
      await (await fetch(endpoint)).arrayBuffer()
      return (await fetch(`http://127.0.0.1:${ports[2]}/buckets/${bucket}/ready`, { method: 'PUT', body: 'x' })).ok
    } catch {
      return false
    }
  }

  async function kill() {
    if (server?.pid && server.kill('SIGKILL')) await once(server, 'exit')
  }

  async function remove() {
    await kill()
    home.remove()
    // It opens these whatever its flags say, and a killed server leaves them behind.
    for (const [index, part] of parts.entries()) {
      rmSync(`/tmp/seaweedfs-${part}-grpc-${ports[2 * index + 1]}.sock`, { force: true })
    }
  }

  await start().catch(async (error) => {
    await remove()
    throw error
  })
  return {
    endpoint,
    env: awsEnv(endpoint),
    /** The server's own files, for looking at every byte that it holds. */
    data,
    /** A place in the bucket that no other test uses. */
    newUrl: () => `s3://${bucket}/${crypto.randomUUID()}`,
    start,
    kill,
    remove,
  }
}

/** A real HTTP proxy on loopback, for tests whose servers are there too. `asked` gives each request that it got. */
export async function startTinyproxy(home) {
  const [port] = await freePorts(1)
  const config = home.write(
    join(home.root, 'tinyproxy.conf'),
    `Port ${port}\nListen 127.0.0.1\nBasicAuth me dummy\nTimeout 60\n`,
  )
  const { child, output } = home.start(['tinyproxy', '-d', '-c', config])
  while (!output.stdout.includes('Starting main loop')) {
    if (child.exitCode !== null) throw new Error(`tinyproxy did not start:\n${output.stdout}${output.stderr}`)
    await setTimeout(20)
  }
  return {
    address: `me:dummy@127.0.0.1:${port}`,
    asked: () => [...output.stdout.matchAll(/Request \(file descriptor \d+\): (\w+ \S+)/g)].map(([, line]) => line),
  }
}

/** Stands before a server and counts what passes. `interfere` may answer a request itself, by giving true. */
export async function startProxy(endpoint) {
  const proxy = { requests: [], bytesUp: 0, bytesDown: 0, interfere: (_request, _response): unknown => false }
  const server = createHttpServer(async (incoming, response) => {
    const { method, url, headers } = incoming
    proxy.requests.push(`${method} ${url}`)
    if (await proxy.interfere(incoming, response)) return
    const onward = request(endpoint, { method, path: url, headers }, (answer) => {
      answer.on('data', (bytes) => (proxy.bytesDown += bytes.length)).on('error', () => response.destroy())
      answer.pipe(response.writeHead(answer.statusCode, answer.headers))
    })
    incoming.on('data', (bytes) => (proxy.bytesUp += bytes.length)).pipe(onward.on('error', () => response.destroy()))
  })
  const env = awsEnv(`http://127.0.0.1:${await listen(server)}`)
  return Object.assign(proxy, { env, close: () => server.close().closeAllConnections() })
}
