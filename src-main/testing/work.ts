import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs'
import { join, relative } from 'node:path'
import { parseManifest } from '../checkpoints/manifest.ts'
import { Bodies, bufferBody, sourceOf } from '../checkpoints/sources.ts'
import { captureWork } from '../checkpoints/work/capture.ts'
import { evidenceOf } from '../checkpoints/work/evidence.ts'
import { readReceivedWork } from '../checkpoints/work/received.ts'
import { withScratch } from '../chunks/chunks.ts'
import { streamOf } from '../system/streams.ts'

let taken = 0

/** The least manifest that is valid, with `changes` over it. */
export function manifestWith(changes = {}) {
  taken++
  return {
    version: 2,
    id: `checkpoint${taken}`,
    session: 'b-session',
    sequence: taken,
    agent: 'claude-code',
    nativeId: 'native',
    takenAt: Date.now(),
    reason: 'stop',
    title: null,
    model: null,
    cwd: '/home/sam/shop',
    source: { name: 'laptop', platform: 'linux', configFolder: '/home/sam/.claude' },
    project: { name: 'shop', remote: null, rootCommit: null },
    work: null,
    files: [{ role: 'transcript', path: 'transcript/native.jsonl', bytes: 0 }],
    ...changes,
  }
}

/** A snapshot in memory that holds a folder's uncommitted work and an empty transcript. */
export function snapshotOfWork({ machine, store }, cwd, { edited = [], commands = [], previous = undefined } = {}) {
  return withScratch(machine, async (scratch) => {
    const made = { cwd, time: Date.now() + 1, outcome: 'passed' }
    const calls = [{ ...made, files: edited }, ...commands.map((command) => ({ ...made, command }))]
    const evidence = evidenceOf({ calls, writes: edited.map((path) => ({ path })), startedAt: null, endedAt: null })
    const work = await captureWork(machine, { cwd, evidence, previous, bodies: new Bodies(scratch, machine.now()) })
    const files = [sourceOf('transcript', 'native.jsonl', bufferBody(Buffer.alloc(0))), ...work.sources]
    const bytes = new Map()
    for (const file of files) bytes.set(file.path, await Array.fromAsync(streamOf(file.read())))
    const supersedes = readReceivedWork(store, 'b-session')
    return {
      manifest: parseManifest(manifestWith({ cwd, work: { ...work, supersedes }, files })),
      read: (path) => bytes.get(path),
    }
  })
}

/** Every file below a folder with its mode and bytes, `.git` included only if asked. */
export function filesOf(folder, { git = false } = {}) {
  const found = {}
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const file = join(entry.parentPath, entry.name)
    const path = relative(folder, file)
    if (entry.isDirectory() || (!git && /^\.git(\/|$)/.test(path))) continue
    const mode = lstatSync(file).mode & 0o100 ? 'x' : '-'
    found[path] = entry.isSymbolicLink() ? `-> ${readlinkSync(file)}` : `${mode} ${readFileSync(file, 'latin1')}`
  }
  return found
}

/** All that a person would call the state of a checkout. */
export function checkoutOf(home, cwd) {
  return {
    head: home.git(cwd, 'rev-list', '--max-count=1', '--ignore-missing', 'HEAD'),
    index: home.git(cwd, 'ls-files', '--stage'),
    status: home.git(cwd, 'status', '--porcelain=v2', '--untracked-files=all'),
    files: filesOf(cwd),
  }
}
