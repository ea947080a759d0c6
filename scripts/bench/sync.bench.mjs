import assert from 'node:assert/strict'
import { randomBytes } from 'node:crypto'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { Script } from '../../src-main/agents/claude-code/script.ts'
import { openBaton } from '../../src-main/catalog/baton.ts'
import { addCheckpoint, readManifest } from '../../src-main/checkpoints/records.ts'
import { withChunks } from '../../src-main/chunks/chunks.ts'
import { runSyncMaintenance } from '../../src-main/sync/maintenance.ts'
import { lockAndRunRound } from '../../src-main/sync/round.ts'
import { enqueue } from '../../src-main/sync/sending/queue.ts'
import { sendQueued } from '../../src-main/sync/sending/send.ts'
import { listIncoming } from '../../src-main/sync/tables/offers.ts'
import { markDue, syncFile } from '../../src-main/sync/tables/state.ts'
import { listProblems } from '../../src-main/system/problems.ts'
import { makeRemote, startGitHost } from '../../src-main/testing/git-host.ts'
import { startProxy, startS3 } from '../../src-main/testing/s3.ts'
import { makeCorpus } from './corpus.mjs'

/** Gives `work` a real S3 server, behind a proxy that counts what crosses the wire. */
async function withS3(work) {
  const s3 = await startS3()
  const proxy = await startProxy(s3.endpoint)
  try {
    await work(s3, proxy)
  } finally {
    proxy.close()
    await s3.remove()
  }
}

async function pairedHomes(bench, env, target) {
  const homes = [bench.home(), bench.home()]
  const codes = await Promise.all(homes.map((home) => home.json(['device', 'show'])))
  for (const home of homes) {
    Object.assign(home.env, env)
    await home.json(['device', 'add', codes.pop().code])
    await home.json(['sync', 'use', target ?? join(homes[0].root, 'share')])
  }
  return homes
}

/** Two devices, one of which has sent ten checkpoints of each of `count / 10` sessions through the real queue. */
async function devicesOffering(bench, count, env, target) {
  const homes = await pairedHomes(bench, env, target)
  const { id } = new Script(homes[0].machine, { cwd: homes[0].repository() }).prompt('Add a cart').reply('Done.')
  const checkpoint = await homes[0].json(['checkpoint', id])
  const batons = homes.map((home) => openBaton(home.machine))
  const [{ store, machine }, receiver] = batons
  const model = readManifest(store, checkpoint.id)
  store.database.pragma('synchronous = OFF')
  for (let sequence = 1; sequence <= 10; sequence++) {
    await withChunks(machine, async (chunks) => {
      for (let session = 0; session < count / 10; session++) {
        const manifest = { ...model, id: `c${session}-${sequence}`, session: `s${session}`, sequence }
        await addCheckpoint(store, chunks, manifest, { origin: null })
        enqueue(store, manifest)
      }
    })
    await lockAndRunRound(store, {}, sendQueued)
  }
  store.database.pragma('synchronous = FULL')
  markDue(store, 'sweep')
  for (const baton of [...batons, ...batons]) await poll(baton)
  assert.equal(listIncoming(receiver.store, true).length, count)
  return batons
}

function poll(baton) {
  rmSync(syncFile(baton.machine, 'polled'), { force: true })
  return runSyncMaintenance(baton)
}

async function comparePolls(bench, label, env, newTarget, proxy) {
  const few = await devicesOffering(bench, 10, env, newTarget())
  const many = await devicesOffering(bench, 10_000, env, newTarget())
  const polls = (batons) =>
    bench.time(async () => {
      for (let round = 0; round < 50; round++) for (const baton of batons) await poll(baton)
    })
  const sides = { ours: () => polls(many), beside: () => polls(few) }
  await bench.compare(`${label}: 100 polls, by sender and receiver`, { ...sides, atMost: 1.25, runs: 15 })
  if (proxy) {
    proxy.requests.length = 0
    await polls(many)
    bench.report('requests in a poll, with 10,000', proxy.requests.length / 100, { atMost: 1 })
  }
  for (const baton of [...few, ...many]) {
    assert.deepEqual(listProblems(baton.machine), [])
    await baton.close()
  }
}

/** A sender with a 100 MB session that has a checkpoint, and a receiver. `newStore` gives each pair a store of its own. */
async function largeSession(bench, newStore, env = {}) {
  const [home, other] = await pairedHomes(bench, env, newStore())
  const cwd = home.repository()
  const [{ id }] = makeCorpus(join(home.folder, '.claude'), { sessions: 1, mb: 100, cwd })
  await home.json(['checkpoint', id])
  other.git(other.folder, 'clone', '-q', cwd)
  const script = new Script(home.machine, { cwd, id })
  const push = () => bench.cli(home, ['sync', 'push', id])
  return {
    push,
    pushMore() {
      script.reply(randomBytes(75_000).toString('base64'))
      return push()
    },
    list: () => bench.cli(other, ['sync', 'list']),
    async receive() {
      const received = await bench.cli(other, ['sync', 'receive', '--yes'], { cwd: join(other.folder, 'shop') })
      assert.equal(received.json.session, id)
      return received
    },
  }
}

export const benchmarks = {
  async 'a git remote beside a folder, both on this disk, with a 100 MB session'(bench) {
    const runs = 2
    const [git, folder] = [[], []]
    for (let run = 0; run <= runs; run++) {
      git.push(await largeSession(bench, () => makeRemote(bench.home()).url))
      folder.push(await largeSession(bench, () => undefined))
    }
    const steps = { 'the first push': 'push', 'a push after 100 KB more': 'pushMore', 'receiving it': 'receive' }
    for (const [label, step] of Object.entries(steps)) {
      const [ours, beside] = [git, folder].map((pairs) => pairs.values())
      await bench.compare(label, {
        ours: () => ours.next().value[step](),
        beside: () => beside.next().value[step](),
        runs,
      })
    }
    await bench.compare('a `sync list` that finds nothing new', { ours: git[0].list, beside: folder[0].list })

    const server = bench.home()
    const host = await startGitHost(server)
    try {
      const session = await largeSession(bench, () => host.urlOf(makeRemote(server)), host.env)
      await session.push()
      await session.list()
      const moved = []
      for (let round = 0; round < 6; round++) {
        host.bytesUp = host.bytesDown = 0
        await session.pushMore()
        await session.list()
        moved.push(host.bytesUp / 1e6, host.bytesDown / 1e6)
      }
      bench.report('up or down over https after an append, the worst of six', Math.max(...moved), {
        unit: ' MB',
        atMost: 1,
      })
    } finally {
      host.close()
    }
  },

  'sending after 100 KB is appended to 100 MB': (bench) =>
    withS3(async (s3, proxy) => {
      const [home, other] = await pairedHomes(bench, proxy.env, s3.newUrl())
      const cwd = home.repository()
      const [{ id }] = makeCorpus(join(home.folder, '.claude'), { sessions: 1, mb: 100, cwd })
      async function megabytesToPush() {
        proxy.bytesUp = 0
        await bench.cli(home, ['sync', 'push', id])
        return proxy.bytesUp / 1e6
      }
      bench.report('the first time', await megabytesToPush(), { unit: ' MB' })
      // Six in a row fill a chunk, so the worst case is among them. Random text compresses least.
      const script = new Script(home.machine, { cwd, id })
      const sent = []
      for (let round = 0; round < 6; round++) {
        script.reply(randomBytes(75_000).toString('base64'))
        sent.push(await megabytesToPush())
      }
      bench.report('after an append, the worst of six', Math.max(...sent), { unit: ' MB', atMost: 1 })
      other.git(other.folder, 'clone', '-q', cwd)
      const received = await bench.cli(other, ['sync', 'receive', '--yes'], { cwd: join(other.folder, 'shop') })
      assert.equal(received.json.session, id)
      bench.report('peak memory of receiving it', received.peakMb, { unit: ' MB' })
    }),

  async 'an idle poll with 10,000 checkpoints beside 10'(bench) {
    await comparePolls(bench, 'folder', {}, () => undefined)
    await withS3((s3, proxy) => comparePolls(bench, 'S3', proxy.env, s3.newUrl, proxy))
  },
}
