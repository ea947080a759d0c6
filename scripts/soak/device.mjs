import assert from 'node:assert/strict'
import { createHash } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { operations, perform } from '../../src-main/api/operations.ts'
import { openBaton } from '../../src-main/catalog/baton.ts'
import { buildProgram } from '../../src-main/cli/commands.ts'
import { dataFolder } from '../../src-main/system/machine.ts'
import { programFile } from '../../src-main/system/programs.ts'
import { claudeSession } from '../../src-main/testing/claude-session.ts'
import { makeHome } from '../../src-main/testing/home.ts'

/** The same seed gives the same choices. */
export function seeded(seed) {
  let drawn = 0
  const bytes = (outputLength) => createHash('shake256', { outputLength }).update(`${seed} ${drawn++}`).digest()
  const below = (limit) => bytes(4).readUInt32BE() % limit
  return {
    below,
    text: (length) => bytes(length / 2).toString('hex'),
    /** That many of the items, in their order. */
    some(items, count) {
      const left = [...items]
      while (left.length > count) left.splice(below(left.length), 1)
      return left
    },
  }
}

/** Those that a run which is stopped must remove. */
export const devices = new Set()

/** A throwaway home with a checkout of the project. */
export class Device {
  home = makeHome()
  data = dataFolder(this.home.machine)

  constructor({ cloneOf, folder = 'shop' } = {}) {
    const { home } = this
    devices.add(this)
    this.cwd = join(home.folder, folder)
    if (cloneOf) home.git(home.folder, 'clone', '-q', cloneOf.cwd, this.cwd)
    else home.repository(folder, { 'README.md': '# Shop\n', 'src/cart.js': 'one\n' })
  }

  remove() {
    devices.delete(this)
    this.home.remove()
  }

  /** Starts the built command line, under the program `under` if one is given, with a `fault` of faults.cjs. */
  start(args, { fault, under = [], cwd = this.cwd, ...options } = {}) {
    const preload = fault ? ['-r', join(import.meta.dirname, 'faults.cjs')] : []
    const argv = [...under, process.execPath, ...preload, programFile('cli'), ...args]
    return this.home.start(argv, { cwd, env: fault ? { FAULT: fault } : {}, ...options })
  }

  cli(args, options) {
    return this.start(args, options).done
  }

  /** Closes the databases afterwards, so that the next process finds them as it would alone. */
  async open(work) {
    const baton = openBaton(this.home.machine)
    try {
      return await work(baton)
    } finally {
      baton.close()
    }
  }

  /** A command in this process, to set a scene or to look at one. Gives its JSON. */
  async run(...args) {
    const call = {
      caller: { kind: 'person' },
      cwd: this.cwd,
      json: true,
      signal: new AbortController().signal,
      progress() {},
    }
    let result
    const program = buildProgram('', operations, async (name, input) => {
      ;({ result } = await this.open((baton) => perform(baton, name, input, call)))
    })
    await program.parseAsync(args, { from: 'user' })
    return result
  }

  session(id) {
    return claudeSession(this.home, { cwd: this.cwd, id })
  }

  write(path, text) {
    return this.home.write(join(this.cwd, path), text)
  }

  async instructions(session) {
    return (await this.run('brief', session)).instructions.map(({ text }) => text)
  }

  async verify() {
    const { code, stdout, stderr } = await this.cli(['verify'], { cwd: this.home.folder })
    assert.equal(code, 0, `verify failed: ${stdout}${stderr}`)
  }

  /** What a write that never finished leaves. */
  leftovers() {
    return readdirSync(this.home.root, { recursive: true })
      .filter((path) => /\.baton-[^/]*\.tmp|\/(scratch|staging)\/[^/]+$/.test(path))
      .map((path) => join(this.home.root, path))
  }
}

/** Two paired devices that share a folder, for as long as `work` runs. */
export async function withDevices(work, options) {
  const a = new Device(options)
  const b = new Device({ ...options, cloneOf: a })
  try {
    await a.run('device', 'add', (await b.run('device', 'show')).code, '--name', 'b')
    await b.run('device', 'add', (await a.run('device', 'show')).code, '--name', 'a')
    for (const device of [a, b]) await device.run('sync', 'use', join(a.home.root, 'share'))
    return await work(a, b)
  } finally {
    for (const device of [a, b]) device.remove()
  }
}

/** Says where a failed check stood. */
export async function during(what, work) {
  try {
    return await work()
  } catch (cause) {
    throw new Error(`${what}: ${cause.message}`, { cause })
  }
}
