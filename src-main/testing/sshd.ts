import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { connect, createServer, type Socket } from 'node:net'
import { userInfo } from 'node:os'
import { delimiter, join } from 'node:path'
import { Transform } from 'node:stream'
import { setTimeout } from 'node:timers/promises'
import { programFile } from '../system/programs.ts'
import { assertThrowaway } from './home.ts'

const quote = (text) => `'${String(text).replaceAll("'", `'\\''`)}'`
const script = (file, ...lines) => writeFileSync(file, ['#!/bin/sh', ...lines, ''].join('\n'), { mode: 0o755 })

function program(name) {
  const folders = [...process.env.PATH.split(delimiter), '/usr/sbin']
  const file = folders.map((folder) => join(folder, name)).find(existsSync)
  if (!file) throw new Error(`OpenSSH's \`${name}\` is not on the PATH. \`npm test\` installs it.`)
  return file
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return server.address().port
}

/** A link of this speed, which saves up no time while it is idle. */
function slowedTo(bytesPerSecond) {
  let freeAt = 0
  return new Transform({
    transform(bytes, _encoding, done) {
      // A timer that fires a little late must not slow it further.
      freeAt = Math.max(freeAt, performance.now() - 10) + (1000 * bytes.length) / bytesPerSecond
      void setTimeout(Math.max(0, freeAt - performance.now())).then(() => done(null, bytes))
    },
  })
}

async function freePort() {
  const server = createServer()
  const port = await listen(server)
  await once(server.close(), 'close')
  return port
}

/**
 * A real sshd on loopback, whose logins land in `home` (from `makeHome`) with `env` and nothing else. Both `ssh` and
 * `sshd` take the home from the password file, so every file that they would look for there is named or turned off.
 * The caller calls `remove`.
 */
export async function startSshd(home, env = home.env) {
  const folder = mkdtempSync(join(home.root, 'sshd-'))
  const file = (name) => join(folder, name)
  for (const key of ['host', 'client']) {
    execFileSync(program('ssh-keygen'), ['-q', '-t', 'ed25519', '-N', '', '-C', key, '-f', file(key)], {
      env: home.env,
    })
  }
  writeFileSync(file('known-hosts'), `baton-test ${readFileSync(file('host.pub'), 'utf8')}`)

  /** Changes the environment of later logins, and the shell that reads their command. */
  function setLogin(variables, shell = '/bin/sh') {
    assertThrowaway(variables)
    const pairs = Object.entries(variables).map(([name, value]) => quote(`${name}=${value}`))
    const run = `exec /usr/bin/env -i TERM="$TERM" ${pairs.join(' ')} ${quote(shell)} -c "$SSH_ORIGINAL_COMMAND"`
    script(file('login'), `cd ${quote(home.folder)} || exit 1`, run)
  }
  setLogin(env)
  // A login shell would otherwise go by this machine's PATH, and find its programs.
  if (env.SHELL) home.write(join(home.folder, '.bash_profile'), `PATH=${quote(env.PATH)}\n`)

  const port = await freePort()
  const settings = [
    ...[`ListenAddress 127.0.0.1:${port}`, `HostKey ${file('host')}`, 'PidFile none', 'LogLevel INFO'],
    ...[`AuthorizedKeysFile ${file('client.pub')}`, 'AuthenticationMethods publickey', 'StrictModes no', 'UsePAM no'],
    ...['PermitUserRC no', 'PermitUserEnvironment no', 'DisableForwarding yes', 'PrintMotd no', 'UseDNS no'],
    // The account's own shell starts the forced command, and would read its start-up files from the real home.
    ...[`SetEnv HOME=${home.folder} ZDOTDIR=${home.folder}`, `ForceCommand ${file('login')}`],
  ]
  writeFileSync(file('config'), `${settings.join('\n')}\n`)
  // As root it needs this empty folder, which Debian makes only when it starts the service.
  if (process.platform === 'linux' && process.getuid() === 0) mkdirSync('/run/sshd', { recursive: true })
  const server = spawn(program('sshd'), ['-D', '-e', '-f', file('config')], {
    env: home.env,
    stdio: ['ignore', 'ignore', 'pipe'],
  })
  let log = ''
  server.stderr.on('data', (text) => {
    log = (log + text).slice(-4000)
  })
  const deadline = Date.now() + 60_000
  while (!log.includes('Server listening')) {
    if (server.exitCode !== null || Date.now() > deadline) {
      server.kill()
      throw new Error(`sshd did not start:\n${log}`)
    }
    await setTimeout(20)
  }

  let limit: number | undefined
  const sockets = new Set<Socket>()
  const line = createServer((near) => {
    const far = connect(port, '127.0.0.1')
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay())
      from.on('error', () => to.destroy()).on('close', () => sockets.delete(from))
      ;(limit ? from.pipe(slowedTo(limit)) : from).pipe(to)
    }
  })
  const linePort = await listen(line)
  /** Drops every connection that was made with `droppable`, as a failing network does. */
  function drop() {
    for (const socket of sockets) socket.destroy()
  }

  return {
    setLogin,
    drop,
    /**
     * Lets `ssh` and git in the home `client` reach this server as `name`, which also goes into that home's
     * `.ssh/config`. Any other name fails. A `droppable` line runs through this process, which must then not block,
     * and can be held to `bytesPerSecond`.
     */
    admit(client, name = 'devbox', { droppable = false, bytesPerSecond = undefined } = {}) {
      limit = bytesPerSecond
      const config = join(client.folder, '.ssh', 'config')
      mkdirSync(join(client.folder, '.ssh'), { recursive: true })
      const own = [
        ...['HostName 127.0.0.1', `Port ${droppable ? linePort : port}`, `User ${userInfo().username}`],
        ...['ProxyCommand none', `IdentityFile ${file('client')}`, `UserKnownHostsFile ${file('known-hosts')}`],
      ]
      appendFileSync(config, `Host ${name}\n${own.map((setting) => `  ${setting}\n`).join('')}`)
      const always = [
        ...[
          'HostName 127.0.0.1',
          'ProxyCommand false',
          'IdentityFile none',
          'IdentitiesOnly yes',
          'IdentityAgent none',
        ],
        ...['UserKnownHostsFile none', 'GlobalKnownHostsFile none', 'HostKeyAlias baton-test', 'UpdateHostKeys no'],
        ...['StrictHostKeyChecking yes', 'BatchMode yes'],
      ]
      const whole = client.write(join(client.root, 'ssh-config'), [`Include ${config}`, 'Host *', ...always].join('\n'))
      script(join(client.root, 'bin', 'ssh'), `exec ${quote(program('ssh'))} -F ${quote(whole)} "$@"`)
      return name
    },
    async remove() {
      drop()
      line.close()
      if (server.kill()) await once(server, 'exit')
    },
  }
}

/** Puts the built command line where a person's own install would be, which is not on a bare PATH. `via` runs it. */
export function installOnHost(home, folder = '.local/bin', via: string[] = []) {
  const file = join(home.folder, folder, 'baton')
  mkdirSync(join(home.folder, folder), { recursive: true })
  script(file, `exec ${[process.execPath, ...via, programFile('cli')].map(quote).join(' ')} "$@"`)
  return file
}

/** The environment that `sshd` gives a command: a PATH without Node or Baton. */
export const bareEnv = (home) => ({ ...home.env, PATH: `${join(home.root, 'bin')}:/usr/bin:/bin` })
