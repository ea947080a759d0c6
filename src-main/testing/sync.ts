import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { zstdDecompressSync } from 'node:zlib'
import { isCompressed } from '../capsule/frame.ts'
import { identityOfSecret, unseal } from '../sync/keys.ts'
import { runSyncMaintenance } from '../sync/maintenance.ts'
import { listOwnOutboxes } from '../sync/tables/outboxes.ts'
import { requireSyncState } from '../sync/tables/state.ts'
import { testBaton } from './baton.ts'
import { claudeSession } from './claude-session.ts'
import { filesUnder } from './share.ts'

/** A machine with its own home and a checkout of the project. Operations run there unless told otherwise. */
export function testDevice(name, { cloneOf = undefined, env = {} } = {}) {
  const test = testBaton()
  const { home, baton } = test
  Object.assign(home.env, env)
  const cwd = cloneOf ? join(home.folder, 'code', 'shop') : home.repository()
  if (cloneOf) home.git(home.folder, 'clone', '-q', cloneOf.cwd, cwd)
  const run = (operation, input = {}, call = {}) => test.run(operation, input, { cwd, ...call })
  return {
    ...{ name, home, baton, cwd, run },
    text: (operation, input = {}) => test.text(operation, input, { cwd }),
    session: (prompt) => claudeSession(home, { cwd }).prompt(prompt).reply('Done.'),
    /** Untracked files, each of which is an object of its own. Gives their names. */
    drafts(count) {
      const names = Array.from({ length: count }, (_, index) => `${index}.txt`).sort()
      for (const file of names) home.write(join(cwd, 'drafts', file), file)
      return names
    },
    /** A round of unattended work, late enough to poll. */
    maintain() {
      home.clock.offset += 31_000
      return runSyncMaintenance(baton)
    },
    status: () => run('sync status', { poll: false }),
    offers: (all = false) => run('sync list', { poll: false, all }),
    receive: (input = {}) => run('sync receive', { yes: true, ...input }),
    /** Goes on with a session that was installed here. */
    async append(id, prompt) {
      const script = claudeSession(home, { cwd, id })
      const records = readFileSync(script.file, 'utf8').trim().split('\n')
      script.parent = records.map((line) => JSON.parse(line).uuid).findLast(Boolean)
      script.prompt(prompt).reply('Done.')
    },
    /** The transcript of a session here. */
    transcript: async (id) => readFileSync((await baton.catalog.find(id, cwd)).file, 'utf8'),
  }
}

export async function pair(a, b, options = {}) {
  await a.run('device add', { code: (await b.run('device show')).code, name: b.name, ...options })
  await b.run('device add', { code: (await a.run('device show')).code, name: a.name, ...options })
}

/** Devices that are all paired. They share one folder, `s3` or `target`, or with `apart` each has a folder for `carry`. */
export async function testDevices(names, { s3 = undefined, target = s3?.newUrl(), env = s3?.env, apart = false } = {}) {
  const first = testDevice(names[0], { env })
  const devices = [first, ...names.slice(1).map((name) => testDevice(name, { cloneOf: first, env }))]
  const shared = target ?? join(first.home.root, 'share')
  const placed = devices.map((device) => ({ ...device, target: apart ? join(device.home.root, 'share') : shared }))
  for (const [index, device] of placed.entries()) {
    for (const other of placed.slice(index + 1)) await pair(device, other)
    await device.run('sync use', { target: device.target })
  }
  return placed
}

export const stateOf = ({ baton }) => requireSyncState(baton.store)
export const outboxesOf = ({ baton }) => listOwnOutboxes(baton.store)
export const headOf = (device, holder = device) => join(holder.target, 'baton-v1/heads', stateOf(device).outbox)
export const objectsOf = (device, holder = device) =>
  filesUnder(join(holder.target, 'baton-v1/objects', stateOf(device).outbox))
export const faultsOf = async (device) => (await device.run('sync status')).faults

/** Two devices, one of which has sent a session. */
export async function sent(options = {}) {
  const [laptop, desk] = await testDevices(['laptop', 'desk'], options)
  const session = laptop.session('Add the discount')
  return { laptop, desk, session, id: (await laptop.run('sync push')).id }
}

/** All that a device's secret opens in a store, with any keys that it learns there or had before. No filter applies. */
export async function readableWith(target, secret, earlierKeys = []) {
  const files = filesUnder(target).map((file) => readFileSync(file))
  const keys = new Set([identityOfSecret(secret), ...earlierKeys])
  let readable = ''
  for (const key of keys) {
    for (const file of files) {
      const opened = await unseal(key, file)
      if (typeof opened === 'string') continue
      const bytes = Buffer.from(opened)
      const text = (isCompressed(bytes) ? zstdDecompressSync(bytes) : bytes).toString()
      for (const learned of text.match(/AGE-SECRET-KEY-1\w{58}/g) ?? []) keys.add(learned)
      readable += text
    }
  }
  return readable
}
