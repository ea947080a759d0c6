import { spawn } from 'node:child_process'
import manifest from '../../package.json' with { type: 'json' }
import type { Launch } from '../agents/agent.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { findProgram } from '../system/installed.ts'
import { homeFolder, type Machine } from '../system/machine.ts'
import { stopIfCancelled, type Watch } from '../system/streams.ts'
import { Dropped, Line, setOff } from './line.ts'
import { protocol } from './messages.ts'
import { missingCode, remoteCommand } from './remote-command.ts'

/** `ssh` must not take it for an option, and hands it to a shell where the config has a ProxyCommand. */
export const isHostName = (name: string): boolean =>
  /^[\p{L}\p{N}_[][\p{L}\p{N}_.@:%+/[\]-]{0,254}$/u.test(name) && !/[@/]-/.test(name)

function checkHost(host: string): void {
  if (isHostName(host)) return
  const message = `"${host}" is not a host's name. Give one such as devbox, me@example.com or ssh://me@example.com:2222.`
  throw new UsageError(message, message, 'host')
}

/** A config that names a command of its own, such as tmux, would otherwise make `ssh` refuse this one. */
const ownCommand = ['-o', 'RemoteCommand=none']

/** Resumes a session on the host. Only `session` is the host's word, and it has been checked to be an id. */
export function launchOnHost(machine: Machine, host: string, session: string): Launch {
  const argv = ['ssh', '-t', ...ownCommand, '--', host, remoteCommand('resume', session)]
  return { argv, cwd: homeFolder(machine), env: {} }
}

export interface Reach extends Watch {
  /** Absent where there is no terminal, in which `ssh` could ask for a password or about a new host. */
  print?(line: string): void
}

/** `ssh` may be waiting for something that it has said, such as a touch of a key. */
const patienceMs = 2000
const mostSaid = 2000

function explainSilence(host: string, code: number | null, said: string): Refusal {
  const fail = (kind: string, message: string): Refusal => new Refusal(kind, message, { field: 'host' })
  if (code === missingCode)
    return fail('host-lacks-baton', `Baton is not installed on ${host}. Install it there first.`)
  if (code === 2 && said.includes("unknown command 'host'"))
    return fail('host-too-old', `Baton on ${host} is too old for this. Update it there to ${manifest.version}.`)
  const what = code === 255 ? `ssh could not reach ${host}.` : `Baton did not start on ${host}.`
  return fail('host-unreachable', `${what}${said.trim() && `\n${setOff(said)}`}`)
}

/** Runs Baton on the host through the system's `ssh`, for as long as `work` takes. */
export async function withHost<T>(
  machine: Machine,
  host: string,
  reach: Reach,
  work: (line: Line) => Promise<T>,
): Promise<T> {
  checkHost(host)
  const program = findProgram(machine, 'ssh')
  if (!program) throw new Refusal('no-ssh', 'There is no `ssh` on this machine. Install OpenSSH.')
  // Without keep-alives a line that went dead would be waited on for ever. The config's ports may be taken already.
  const options = ['ServerAliveInterval=15', 'ClearAllForwardings=yes', ...(reach.print ? [] : ['BatchMode=yes'])]
  const args = ['-T', ...ownCommand, ...options.flatMap((option) => ['-o', option]), '--', host, remoteCommand('host')]
  const child = spawn(program, args, { env: machine.env, cwd: homeFolder(machine), windowsHide: true })
  // A shared connection keeps the pipes open after `ssh` has gone.
  const ended = new Promise<number | null>((resolve) => {
    child.on('close', resolve).on('error', () => resolve(null))
    child.on('exit', (code) => setTimeout(resolve, 500, code).unref())
  })
  let said = ''
  let printed = 0
  child.stderr.setEncoding('utf8').on('data', (text) => {
    said = (said + text).slice(-mostSaid)
  })
  const waiting = setInterval(() => {
    if (said.length > printed) reach.print?.(setOff(said.slice(printed)))
    printed = said.length
  }, patienceMs)
  function hangUp(): void {
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy()
    child.kill()
  }
  reach.signal?.addEventListener('abort', hangUp)

  const line = new Line(child.stdout, child.stdin, host, reach)
  try {
    stopIfCancelled(reach)
    await line.awaitGreeting().catch(async (error) => {
      throw error instanceof Dropped ? explainSilence(host, await ended, said) : error
    })
    clearInterval(waiting)
    const hello = await line.read('hello')
    if (hello.protocol !== protocol) {
      const versions = `Baton is ${hello.version} on ${host} and ${manifest.version} here, and the two cannot talk.`
      throw new Refusal('host-too-old', `${versions} Update it ${hello.protocol < protocol ? 'there' : 'here'}.`)
    }
    const result = await work(line)
    // The host's last step is to read this side's last word.
    child.stdin.end()
    await Promise.race([ended, new Promise((resolve) => setTimeout(resolve, patienceMs).unref())])
    return result
  } catch (error) {
    stopIfCancelled(reach)
    throw error
  } finally {
    clearInterval(waiting)
    reach.signal?.removeEventListener('abort', hangUp)
    hangUp()
  }
}
