import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { prompts } from '../../src-main/agents/envelope.ts'
import { Store } from '../../src-main/store/store.ts'
import { programFile } from '../../src-main/system/programs.ts'
import { hour } from '../../src-main/system/time.ts'
import { claudeSession } from '../../src-main/testing/claude-session.ts'
import { nightHome } from '../../src-main/testing/night.ts'
import { median } from './bench.mjs'
import { makeCorpus } from './corpus.mjs'

const idleSeconds = 120
const tellsCpu = `data:text/javascript,process.on('SIGUSR2', () => console.error('cpu', JSON.stringify(process.cpuUsage())))`

async function waitUntil(what, holds) {
  const deadline = Date.now() + 120_000
  while (!holds()) {
    if (Date.now() > deadline) throw new Error(`It never happened that ${what}.`)
    await setTimeout(5)
  }
}

/** The share of a core that the watcher uses over that time, in percent. */
async function measureCpu({ child, output }, seconds) {
  const reports = () => [...output.stderr.matchAll(/^cpu (.*)\n/gm)].map(([, json]) => JSON.parse(json))
  async function readMs() {
    const before = reports().length
    child.kill('SIGUSR2')
    await waitUntil('the watcher answered', () => reports().length > before)
    const { user, system } = reports().at(-1)
    return { cpu: (user + system) / 1000, at: performance.now() }
  }
  const start = await readMs()
  await setTimeout(1000 * seconds)
  const end = await readMs()
  return (100 * (end.cpu - start.cpu)) / (end.at - start.at)
}

export const benchmarks = {
  async 'a standing order with 10,000 sessions'(bench) {
    const home = bench.home()
    makeCorpus(join(home.folder, '.claude'), { sessions: 10_000, mb: 100 })
    const cwd = home.repository()
    const { workFolder, terminal, started, sessionOf } = nightHome(home)
    await home.json(['profiles', 'add', 'claude-code', workFolder, '--name', 'work'])
    await home.json(['settings', '--terminal', terminal])
    await home.json(['index'])
    await home.json(['orders', 'add', 'work', '--hand-back', '--yes'], { cwd })
    const watcher = home.start([process.execPath, '--import', tellsCpu, programFile('cli'), 'watch'])
    await setTimeout(5000)
    for (let tries = 0; tries < 40 && (await measureCpu(watcher, 3)) > 3; tries++);

    const times = []
    for (let run = 0; run < 5; run++) {
      const session = claudeSession(home, { cwd }).prompt(`Do task ${run}.`)
      for (let call = 0; call < 100; call++) session.command(`npm test -- ${call}`, { output: 'ok\n'.repeat(3000) })
      await setTimeout(2000)
      session.usageLimit({ resetsAt: Date.now() + hour })
      times.push((await bench.time(() => waitUntil('a successor started', () => started().length > run))).ms)
      const store = new Store(home.machine)
      sessionOf(store, (await home.json(['orders', 'steps'])).at(-1).instance)
        .prompt(prompts.takeOver)
        .reply('Done.')
      store.close()
    }
    const { ms: node } = await bench.node(home, ['-e', '0'])
    bench.report("from a limit's record to its successor's start, median of 5", median(times), { unit: ' ms' })
    bench.report('the slowest', Math.max(...times), { unit: ' ms', atMost: 2000 })
    bench.report('the median, beside `node -e 0`', median(times) / node, { unit: '×' })
    await setTimeout(5000)
    const idle = await measureCpu(watcher, idleSeconds)
    bench.report('an idle `watch`, with five hand-backs to come', idle, { unit: '% of a core', atMost: 1 })
  },
}
