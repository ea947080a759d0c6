import assert from 'node:assert/strict'
import { createReadStream, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { Script } from '../../src-main/agents/claude-code/script.ts'
import { openBaton } from '../../src-main/catalog/baton.ts'
import { withCheckpoint } from '../../src-main/checkpoints/records.ts'
import { checkpointsFolder } from '../../src-main/chunks/chunks.ts'
import { hashOf } from '../../src-main/system/streams.ts'
import { markProcess } from '../../src-main/testing/claude-session.ts'
import { median } from './bench.mjs'
import { makeCorpus } from './corpus.mjs'

/** Taken from the disk, so that the figure does not rest on Baton's own count. */
function filesIn(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
  return new Map(entries.map(({ parentPath, name }) => [join(parentPath, name), statSync(join(parentPath, name))]))
}

function bytesWrittenSince(before, folder) {
  const written = [...filesIn(folder)].filter(([file, { mtimeMs }]) => before.get(file)?.mtimeMs !== mtimeMs)
  return written.reduce((sum, [, { size }]) => sum + size, 0)
}

async function assertHolds(home, checkpoint, { id, file }) {
  const baton = openBaton(home.machine)
  const stored = await withCheckpoint(baton, checkpoint, (snapshot) => hashOf(snapshot.read(`transcript/${id}.jsonl`)))
  await baton.close()
  assert.equal(stored, await hashOf(createReadStream(file)))
}

async function sessionOf(bench, mb) {
  const home = bench.home()
  const cwd = home.repository()
  const [session] = makeCorpus(join(home.folder, '.claude'), { sessions: 1, mb, cwd })
  markProcess(home, { id: session.id, cwd }, 'idle')
  const script = new Script(home.machine, { id: session.id, cwd })
  await bench.cli(home, ['index'])
  const take = () => bench.cli(home, ['checkpoint', session.id])
  /** Random text compresses worse than any real turn. */
  function append() {
    const output = Buffer.concat(Array.from({ length: 2 }, () => crypto.getRandomValues(Buffer.alloc(18_750))))
    script
      .prompt('Go on.')
      .command('cat data', { output: output.toString('base64') })
      .reply('Done.')
  }
  return { home, session, take, append, first: await take() }
}

export const benchmarks = {
  async '100 KB appended to 100 MB'(bench) {
    const { home, session, take, append, first } = await sessionOf(bench, 100)
    const folder = checkpointsFolder(home.machine)
    const runs = []
    for (let run = 0; run < 7; run++) {
      const before = filesIn(folder)
      append()
      runs.push({ ...(await take()), written: bytesWrittenSince(before, folder) })
    }
    await assertHolds(home, runs.at(-1).json.id, session)
    bench.report('first checkpoint, beside its transcript', first.json.bytesWritten / session.bytes, { unit: '×' })
    bench.report('most written', Math.max(...runs.map(({ written }) => written)) / 1e6, { unit: ' MB', atMost: 1 })
    bench.report('time when asked for, beside the first checkpoint', median(runs.map(({ ms }) => ms)) / first.ms, {
      unit: '×',
    })
  },

  async 'growth: 100 KB appended to 1 GB'(bench) {
    const [large, small] = [await sessionOf(bench, 1000), await sessionOf(bench, 100)]
    const appended = ({ home, session, append }) => {
      append()
      return bench.cli(home, ['maintain', session.id, '--on', 'stop'])
    }
    bench.report('peak memory of the first checkpoint', large.first.peakMb, { unit: ' MB', atMost: 300 })
    await bench.compare('after a turn, beside 100 MB', {
      ours: () => appended(large),
      beside: () => appended(small),
      atMost: 4,
    })
    const taken = await large.home.json(['checkpoints', '--limit', '1'])
    assert.equal(taken[0].reason, 'stop')
    bench.report('written', taken[0].bytesWritten / 1e6, { unit: ' MB', atMost: 1 })
  },
}
