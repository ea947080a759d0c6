import { spawn } from 'node:child_process'
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { readSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { spawnDetached } from '../system/detach.ts'
import { codeOf, messageOf } from '../system/errors.ts'
import { makePrivateFolder } from '../system/files.ts'
import { sha256 } from '../system/hash.ts'
import { dataFolder, homeFolder, type Machine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import { programFile } from '../system/programs.ts'
import { redact } from '../system/secrets/redact.ts'
import { clip, oneLine } from '../system/text.ts'
import { day } from '../system/time.ts'

/** What the person's notify command reads on stdin. */
export interface Notice {
  event: 'limit' | 'move' | 'reset' | 'failure' | 'waiting'
  title: string
  body: string
}

const source = 'notify command'
const timeoutSeconds = 30
const rememberedMs = 30 * day

/** A file for each event. It holds the notice until the command takes it, and then stays empty to mark it as told. */
const folderOf = (machine: Machine): string => join(dataFolder(machine), 'notices')

/**
 * Tells the person of an event through their notify command, if they have one. `key` names the event, which is told
 * once however many processes see it. The command runs in another process, so this neither waits nor throws.
 */
export function tellPerson(store: Store, key: string, { event, title, body }: Notice): void {
  const { machine } = store
  const fail = (why: string): void => recordProblem(machine, source, `A notice was not sent: ${why}`)
  try {
    if (!readSettings(store).notifyCommand) return
    const name = sha256(`${event} ${key}`)
    const notice: Notice = { event, title: clip(oneLine(redact(title)), 200), body: clip(redact(body), 1000) }
    makePrivateFolder(folderOf(machine))
    writeFileSync(join(folderOf(machine), name), `${JSON.stringify(notice)}\n`, { flag: 'wx', mode: 0o600 })
    spawnDetached(machine, programFile('cli'), ['notify', name], fail)
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') fail(messageOf(error))
  }
}

/** Gives why the command failed, if it did. */
function runCommand({ env, platform }: Machine, command: string, cwd: string, input: string): Promise<string | null> {
  return new Promise((resolve) => {
    // In a process group of its own, so that a pipeline that hangs can be ended whole.
    const detached = platform !== 'win32'
    const child = spawn(command, {
      shell: true,
      cwd,
      env,
      detached,
      windowsHide: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    })
    const timer = setTimeout(() => {
      resolve(`it was stopped after ${timeoutSeconds} seconds`)
      if (detached && child.pid) process.kill(-child.pid, 'SIGKILL')
      else child.kill()
    }, timeoutSeconds * 1000)
    const finish = (failure: string | null): void => {
      clearTimeout(timer)
      resolve(failure)
    }
    child.on('error', ({ message }) => finish(message))
    child.on('exit', (code, signal) => finish(code === 0 ? null : `it ended with ${signal ?? `code ${code}`}`))
    // A command need not read its input.
    child.stdin.on('error', () => {}).end(input)
  })
}

function removeOldNotices(machine: Machine): void {
  for (const name of readdirSync(folderOf(machine))) {
    const file = join(folderOf(machine), name)
    const toldAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0
    if (machine.now() - toldAt > rememberedMs) rmSync(file, { force: true })
  }
}

/** Gives the command a notice that `tellPerson` left. The notice goes to stdin only, so no shell ever parses it. */
export async function deliverNotice(store: Store, name: string): Promise<void> {
  const { machine } = store
  const file = join(folderOf(machine), name)
  const notice = readFileSync(file, 'utf8')
  truncateSync(file)
  removeOldNotices(machine)
  const command = readSettings(store).notifyCommand
  if (!notice || !command) return
  const failure = await runCommand(machine, command, homeFolder(machine), notice)
  if (failure) recordProblem(machine, source, `Your notify command failed: ${failure}.`)
  else clearProblem(machine, source)
}
