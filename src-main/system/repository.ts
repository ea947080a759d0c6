import { spawn } from 'node:child_process'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { messageOf, Refusal } from './errors.ts'
import { askGit, gitEnv } from './git.ts'
import type { Env, Machine } from './machine.ts'
import type { Bytes } from './streams.ts'

/** Git in one working tree. It runs no hook, so nothing that arrives with a checkpoint is ever started. */
export class Git {
  readonly machine: Machine
  readonly root: string

  constructor(machine: Machine, root: string) {
    this.machine = machine
    this.root = root
  }

  withEnv(env: Env): Git {
    return new Git({ ...this.machine, env: { ...this.machine.env, ...env } }, this.root)
  }

  /** A short answer, or undefined for "no". */
  ask(...args: string[]): string | undefined {
    return askGit(this.machine, this.root, ...args)
  }

  has(commit: string): boolean {
    return this.ask('cat-file', '-e', `${commit}^{commit}`) !== undefined
  }

  isAncestor(older: string, newer: string): boolean {
    return this.ask('merge-base', '--is-ancestor', older, newer) !== undefined
  }

  async *stream(args: string[], input: string | Bytes = ''): AsyncGenerator<Buffer> {
    const child = spawn('git', ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false', ...args], {
      cwd: this.root,
      env: { ...gitEnv(this.machine), GIT_LITERAL_PATHSPECS: '1' },
      windowsHide: true,
    })
    const failure = new Promise<string | undefined>((resolve) => {
      const errors = text(child.stderr).catch(messageOf)
      child.on('error', (error) => resolve(`git could not be started (${error.message})`))
      // `diff` exits with 1 where there are differences.
      child.on('close', async (code) =>
        resolve(
          code === 0 || (code === 1 && args[0] === 'diff') ? undefined : (await errors).trim() || `exit code ${code}`,
        ),
      )
    })
    const fed = pipeline(typeof input === 'string' ? [input] : input, child.stdin).catch((error: unknown) => error)
    try {
      yield* child.stdout
      const why = await failure
      if (why === undefined) return
      // A damaged input explains more than git's complaint about where it stopped.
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
