import assert from 'node:assert/strict'
import { execSync } from 'node:child_process'
import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { Script } from '../../src-main/agents/claude-code/script.ts'
import { openBaton } from '../../src-main/catalog/baton.ts'
import { watchCatalog } from '../../src-main/catalog/watching/watch.ts'
import { median } from './bench.mjs'
import { makeCorpus } from './corpus.mjs'

const thousand = { sessions: 1000, mb: 1000 }
const parseWhole = `for (const line of fs.readFileSync(process.argv[1], 'utf8').split('\\n')) if (line) JSON.parse(line)`

function ccusage() {
  const program = join(import.meta.dirname, 'node_modules', 'ccusage', 'src', 'cli.js')
  if (!existsSync(program))
    execSync('npm install --no-package-lock --silent', { cwd: import.meta.dirname, stdio: 'inherit' })
  return [program, 'claude', 'session', '--json', '--offline']
}

/** Each checks the answer too: a quick wrong one counts for nothing. */
async function coldIndex(bench, { home, sessions }) {
  bench.clear(home)
  const run = await bench.cli(home, ['index'])
  assert.equal(run.json.sessions, sessions.length)
  return run
}

async function coldBrief(bench, { home, sessions: [session] }) {
  bench.clear(home)
  const { json, ...cost } = await bench.cli(home, ['brief', session.id])
  assert.deepEqual(
    json.instructions.map(({ text }) => text),
    session.instructions,
  )
  assert.deepEqual(json.filesChanged.toSorted(), session.filesChanged)
  return cost
}

export const benchmarks = {
  async 'cold index of 1,000 sessions, 1 GB'(bench) {
    const corpus = bench.corpus(thousand)
    const rival = ccusage()
    await bench.compare('beside ccusage', {
      ours: () => coldIndex(bench, corpus),
      beside: () => bench.node(corpus.home, rival),
      atMost: 0.75,
      peakMb: 400,
    })
  },

  async 'cold brief of 100 MB'(bench) {
    const corpus = bench.corpus({ sessions: 1, mb: 100 })
    await bench.compare('beside parsing every line as it streams', {
      ours: () => coldBrief(bench, corpus),
      beside: () => bench.node(corpus.home, [join(import.meta.dirname, 'parse-lines.cjs'), corpus.sessions[0].file]),
      atMost: 1.5,
      runs: 31,
    })
    await bench.compare('beside reading it whole, then parsing every line', {
      ours: () => coldBrief(bench, corpus),
      beside: () => bench.node(corpus.home, ['-e', parseWhole, corpus.sessions[0].file]),
    })
  },

  async 'sessions with nothing changed'(bench) {
    const corpus = bench.corpus(thousand)
    await coldIndex(bench, corpus)
    await bench.compare('beside node -e 0', {
      ours: () => bench.cli(corpus.home, ['sessions']),
      beside: () => bench.time(() => corpus.home.start([process.execPath, '-e', '0']).done),
      atMost: 6,
      runs: 21,
    })
    bench.report('transcript bytes read', (await bench.cli(corpus.home, ['index'])).json.bytesRead, { atMost: 0 })
  },

  async 'one turn appended to 100 MB'(bench) {
    const home = bench.home()
    const [{ id, cwd, file }] = makeCorpus(join(home.folder, '.claude'), { sessions: 1, mb: 100 })
    const script = new Script(home.machine, { id, cwd })
    script.parent = 'the last record'
    const appendTurn = () => script.prompt('Go on.').edit('src/a.ts').command('npm test').reply('Done.')
    await bench.cli(home, ['index'])
    const before = statSync(file).size
    appendTurn()
    const { bytesRead } = (await bench.cli(home, ['index'])).json
    bench.report('bytes read, beside bytes appended', bytesRead / (statSync(file).size - before), {
      unit: '×',
      atMost: 1.1,
    })

    const baton = openBaton(home.machine)
    let told = Promise.withResolvers()
    const watcher = watchCatalog(baton, () => told.resolve())
    await told.promise
    const delays = []
    for (let run = 0; run < 7; run++) {
      told = Promise.withResolvers()
      appendTurn()
      const { ms } = await bench.time(() =>
        told.promise.then(() => baton.catalog.find(id, cwd)).then((one) => baton.catalog.brief(one)),
      )
      delays.push(ms)
    }
    await watcher.close()
    baton.close()
    bench.report('until the watcher has told, and the new brief is ready', median(delays), {
      unit: ' ms',
      atMost: 1000,
    })
  },

  async 'search in 1,000 sessions'(bench) {
    const corpus = bench.corpus(thousand)
    await coldIndex(bench, corpus)
    const baton = openBaton(corpus.home.machine)
    const typed = corpus.sessions
      .filter((_, index) => index % 50 === 0)
      .map(({ instructions }) => instructions[0].slice(8, -1).split(' '))
    const kinds = {
      'one word': typed.map((words) => words[0]),
      'the start of a word': typed.map((words) => words[0].slice(0, 2)),
      'four words': typed.map((words) => words.slice(0, 4).join(' ')),
      'a whole instruction': typed.map((words) => words.join(' ')),
    }
    for (const [kind, phrases] of Object.entries(kinds)) {
      const times = []
      for (const phrase of phrases) {
        const { ms, value } = await bench.time(() => baton.catalog.search(phrase))
        assert.ok(value.length > 0, `"${phrase}" was not found`)
        times.push(ms)
      }
      bench.report(`${kind} (slowest ${Math.round(Math.max(...times))} ms)`, median(times), { unit: ' ms', atMost: 50 })
    }
    const { ms } = await bench.time(() => baton.catalog.search('???'))
    bench.report('punctuation alone, which no index helps with', ms, { unit: ' ms' })
    baton.close()
  },

  async 'growth: brief of 1 GB'(bench) {
    const [large, small] = [1000, 100].map((mb) => bench.corpus({ sessions: 1, mb }))
    await bench.compare('beside 100 MB', {
      ours: () => coldBrief(bench, large),
      beside: () => coldBrief(bench, small),
      atMost: 12,
      peakMb: 300,
      runs: 3,
    })
  },

  async 'growth: index of 10,000 sessions'(bench) {
    const [large, small] = [10_000, 1000].map((sessions) => bench.corpus({ sessions, mb: sessions / 10 }))
    await bench.compare('beside 1,000 sessions', {
      ours: () => coldIndex(bench, large),
      beside: () => coldIndex(bench, small),
      atMost: 12,
      runs: 3,
    })
  },
}
