import assert from 'node:assert/strict'
import { generateTurns } from './corpus.mjs'
import { stores } from './stores.mjs'

/** Gives the home, with its store and its last session. `prompts` are that session's. */
function fill(bench, agent, turns, { sessions, mb }) {
  const home = bench.home()
  const store = stores[agent](home)
  let session
  let prompts
  for (let count = 0; count < sessions; count++) {
    session = store.start()
    prompts = []
    for (let bytes = 0; bytes < (mb * 1e6) / sessions; ) {
      const turn = turns.next().value
      prompts.push(turn.prompt)
      bytes += session.add(turn)
    }
  }
  store.finish()
  return { home, store, session, prompts, sessions }
}

async function checkedBrief(bench, { home, session, prompts }) {
  const { json, ...cost } = await bench.cli(home, ['brief', session.id])
  assert.deepEqual(
    json.instructions.map(({ text }) => text),
    prompts,
  )
  return cost
}

async function measureGrowth(bench, agent) {
  const turns = generateTurns()
  const [large, small] = [4000, 400].map((sessions) => fill(bench, agent, turns, { sessions, mb: sessions / 20 }))
  async function coldIndex({ home, sessions }) {
    bench.clear(home)
    const run = await bench.cli(home, ['index'])
    assert.equal(run.json.sessions, sessions)
    return run
  }
  await bench.compare('beside 400 sessions', {
    ours: () => coldIndex(large),
    beside: () => coldIndex(small),
    atMost: 12,
    runs: 3,
  })
}

async function measureAppending(bench, agent) {
  const turns = generateTurns()
  const filled = fill(bench, agent, turns, { sessions: 1, mb: 55 })
  await bench.cli(filled.home, ['index'])
  const turn = turns.next().value
  const appended = filled.session.add(turn)
  filled.store.finish()
  filled.prompts.push(turn.prompt)
  const { bytesRead } = (await bench.cli(filled.home, ['index'])).json
  await checkedBrief(bench, filled)
  bench.report('bytes read, beside bytes appended', bytesRead / appended, { unit: '×', atMost: 1.1 })
}

export const benchmarks = {
  ...Object.fromEntries(
    Object.keys(stores).flatMap((agent) => [
      [`${agent}: cold index of 4,000 sessions`, (bench) => measureGrowth(bench, agent)],
      [`${agent}: one turn appended to 55 MB`, (bench) => measureAppending(bench, agent)],
    ]),
  ),

  async 'codex: cold brief of 600 MB'(bench) {
    const { peakMb } = await checkedBrief(bench, fill(bench, 'codex', generateTurns(), { sessions: 1, mb: 600 }))
    bench.report('peak memory', peakMb, { unit: ' MB', atMost: 300 })
  },
}
