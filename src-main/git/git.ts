import { spawn } from 'node:child_process'
import { resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { messageOf, Refusal } from '../system/errors.ts'
import { askGit, gitCommand } from '../system/git.ts'
import type { Env, Machine } from '../system/machine.ts'
import type { Bytes } from '../system/streams.ts'

/** Git in one working tree. It runs no hook, so nothing that arrives with a checkpoint is ever started. */
export class Git {
  readonly machine: Machine
  readonly root: string
  readonly #env: Env

  constructor(machine: Machine, root: string, env: Env = {}) {
    this.machine = machine
    this.root = root
    this.#env = env
  }

  withEnv(env: Env): Git {
    return new Git({ ...this.machine, env: { ...this.machine.env, ...env } }, this.root, { ...this.#env, ...env })
  }

  /** A short answer, or undefined for "no". */
  ask(...args: string[]): string | undefined {
    return askGit(this.machine, this.root, ...args)
  }

  /** Where a file of git's own lies, such as `index`. */
  pathOf(name: string): string {
    const path = this.ask('rev-parse', '--git-path', name)
    if (path === undefined) throw new Refusal('git-failed', `git cannot read the repository in ${this.root}.`)
    return resolve(this.root, path)
  }

  /** Whether a setting is on, or has one of these other values. */
  isSet(key: string, ...values: string[]): boolean {
    return ['true', ...values].includes(this.ask('config', '--type=bool-or-str', key) ?? '')
  }

  /** Whether git minds the executable bit of a file that it tracks. */
  seesModes(): boolean {
    return this.ask('config', '--type=bool', 'core.fileMode') !== 'false'
  }

  has(commit: string): boolean {
    return this.ask('cat-file', '-e', `${commit}^{commit}`) !== undefined
  }

  isAncestor(older: string, newer: string): boolean {
    return this.ask('merge-base', '--is-ancestor', older, newer) !== undefined
  }

  async *stream(args: string[], input: string | Bytes = ''): AsyncGenerator<Buffer> {
    const command = gitCommand(this.machine, this.root, args)
    const env = { ...command.options.env, GIT_LITERAL_PATHSPECS: '1', ...this.#env }
    const child = spawn(command.program, command.args, { ...command.options, env })
    const failure = new Promise<string | undefined>((settle) => {
      const errors = text(child.stderr).catch(messageOf)
      child.on('error', (error) => settle(`git could not be started (${error.message})`))
      // `diff` exits with 1 where there are differences.
      child.on('close', async (code) =>
        settle(
          code === 0 || (code === 1 && args[0] === 'diff') ? undefined : (await errors).trim() || `exit code ${code}`,
        ),
      )
    })
    const fed = pipeline(typeof input === 'string' ? [input] : input, child.stdin).catch((error: unknown) => error)
    try {
      yield* child.stdout
      const why = await failure
      if (why === undefined) return
      // If the input stream failed, report that: it explains more than git's own error.
      const cause = await fed
      throw cause instanceof Refusal
        ? cause
        : new Refusal('git-failed', `git ${args[0]} failed in ${this.root}: ${why}`)
    } finally {
      child.kill()
    }
  }

  async run(args: string[], input?: string | Bytes): Promise<string> {
    return Buffer.concat(await Array.fromAsync(this.stream(args, input))).toString('utf8')
  }

  /** The entries that a command with `-z` prints. */
  async entries(args: string[]): Promise<string[]> {
    return (await this.run(args)).split('\0').slice(0, -1)
  }

  /** Gives a command with `-z` its entries, if there are any. */
  async feed(args: string[], entries: string[]): Promise<void> {
    if (entries.length > 0) await this.run(args, entries.map((entry) => `${entry}\0`).join(''))
  }
}

/** An entry of `ls-files` or `ls-tree`. */
export function splitEntry(entry: string): [info: string, path: string] {
  const tab = entry.indexOf('\t')
  return [entry.slice(0, tab), entry.slice(tab + 1)]
}
