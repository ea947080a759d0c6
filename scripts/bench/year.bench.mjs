// Baton after long use, and while nothing happens.
import assert from 'node:assert/strict'
import { chmodSync, utimesSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Script } from '../../src-main/agents/claude-code/script.ts'
import { Stage } from '../../src-main/desktop/demo/stage.ts'
import { watch } from '../../src-main/maintenance/watch.ts'
import { programFile } from '../../src-main/system/programs.ts'
import { addInstance, getInstance, retire } from '../../src-main/team/instances.ts'
import { ensureSession } from '../../src-main/team/sessions.ts'
import { makeCorpus } from './corpus.mjs'

const minutesInYear = 365 * 24 * 60

async function relieve(stage, instance) {
  const { id } = await stage.run('relief request', { instance })
  await stage.run('relief approve', { id, yes: true, launch: false })
  return id
}

/** One real relief, then copies of it over a year, each with two transcripts and a claim. Three agents are at work. */
async function homeWithPast(bench, reliefs) {
  const home = bench.home()
  const stage = new Stage(home.machine)
  const { store, machine } = stage.baton
  const cwd = home.repository()
  stage.at(minutesInYear)
  const first = await stage.join(stage.finish(stage.session(cwd, 'Past', 'Add coupons.'), 'Done.'), 'past', ['task:0'])
  const relief = await relieve(stage, first)
  await stage.succeed(relief)
  const copy = (table, row) =>
    store.run(`INSERT INTO ${table} (${Object.keys(row)}) VALUES (${Object.keys(row).map((name) => `@${name}`)})`, row)
  const [reliefRow, claimRow] = ['reliefs', 'claims'].map((table) => store.get(`SELECT * FROM ${table}`))
  store.write(() => {
    for (let n = 1; n < reliefs; n++) {
      stage.at(minutesInYear * (1 - n / reliefs) + 2 * 24 * 60)
      const [predecessor, successor] = ['a', 'b'].map((side) => {
        const { id, file } = new Script(machine, { cwd }).prompt(`Task ${n}.`).reply('Done.')
        utimesSync(file, new Date(machine.now()), new Date(machine.now()))
        const session = ensureSession(store, { agent: 'claude-code', id, file, cwd }).id
        const fields = { id: `past-${n}#${side}`, member: `past-${n}`, session, state: 'awake' }
        return addInstance(store, { ...getInstance(store, first), ...fields }).id
      })
      retire(store, predecessor, { successor })
      const own = { id: `r${n}`, token: `t${n}`, sequence: n + 1, decided_at: machine.now() }
      copy('reliefs', { ...reliefRow, ...own, predecessor, successor })
      const task = `task:${n}`
      copy('claims', { ...claimRow, holder: successor, target: task, pattern: task, base: task })
    }
  })
  stage.at(0)
  for (const member of ['coder', 'tester', 'writer'])
    await stage.join(stage.session(cwd, member, 'Work.').reply('Done.').mark('idle'), member, [`${member}/**`])
  await stage.run('index', {})
  return { home, stage }
}

/** Runs `idle.mjs` in each home at once, so that all meet the same load. */
async function idleIn(homes, seconds) {
  const script = join(import.meta.dirname, 'idle.mjs')
  // Its check for a throwaway home goes by the folder in which this process made it.
  const env = { TMPDIR: tmpdir() }
  const runs = homes.map(
    ({ home, platform = process.platform }) =>
      home.start([process.execPath, script, platform, String(seconds)], { env }).done,
  )
  return (await Promise.all(runs)).map(({ code, stdout, stderr }) => {
    assert.equal(code, 0, stderr)
    return JSON.parse(stdout)
  })
}

export const benchmarks = {
  async 'with 3,000 past reliefs'(bench) {
    const [many, few] = [await homeWithPast(bench, 3000), await homeWithPast(bench, 300)]
    const status = ({ home }, ...flags) => bench.node(home, [programFile('cli'), 'status', ...flags])
    const [{ stdout }] = await bench.compare('status --line, beside 300', {
      ours: () => status(many, '--line'),
      beside: () => status(few, '--line'),
      atMost: 1.3,
      runs: 21,
    })
    assert.equal(stdout, '3 at work · 3 claims · 0 reliefs waiting\n')
    bench.report('lines that status prints', (await status(many)).stdout.trimEnd().split('\n').length, { atMost: 60 })

    const watchers = [many, few].map(({ stage }) => watch(stage.baton, () => {}))
    await new Promise((resolve) => setTimeout(resolve, 10_000))
    const lists = {
      Team: ['board', { cached: true }],
      Reliefs: ['relief list', { refresh: false, limit: 100 }],
      Sessions: ['sessions', { cached: true, limit: 200 }],
    }
    for (const [screen, [name, input]] of Object.entries(lists)) {
      await bench.compare(`the window's ${screen} list, beside 300`, {
        ours: () => bench.time(() => many.stage.run(name, input)),
        beside: () => bench.time(() => few.stage.run(name, input)),
        atMost: 1.3,
        runs: 41,
      })
    }
    for (const watcher of watchers) await watcher.close()
    for (const { stage } of [many, few]) stage.baton.close()
  },

  async 'idle with a successor that never started'(bench) {
    const homes = []
    for (const waits of [true, false]) {
      const home = bench.home()
      const cwd = home.repository()
      const [{ id }] = makeCorpus(join(home.folder, '.claude'), { sessions: 1000, mb: 10, cwd })
      const stage = new Stage(home.machine)
      await stage.run('index', {})
      const { instance } = await stage.run('join', { member: 'coder', session: id })
      if (waits) await relieve(stage, instance)
      stage.baton.close()
      homes.push({ home })
    }
    const [ours, beside] = await idleIn(homes, 60)
    bench.report(`scans of every store in a minute (${beside.scans} without one)`, ours.scans, {
      atMost: beside.scans + 1,
    })
    bench.report(`processor time (${ours.cpuMs} ms beside ${beside.cpuMs} ms)`, ours.cpuMs / beside.cpuMs, {
      unit: '×',
    })
  },

  async 'idle with twelve open sessions'(bench) {
    const homes = ['darwin', 'win32'].map((platform) => {
      const home = bench.home()
      // Stand-ins that count their runs. `idle.mjs` writes what they print.
      for (const name of ['ps', 'lsof', 'powershell.exe']) {
        const script = `#!/bin/sh\necho >> "$HOME/listings"\ncat "$HOME/${name}.out"\n`
        chmodSync(home.write(join(home.root, 'bin', name), script), 0o700)
      }
      Object.assign(home.env, { PATH: `${home.root}/bin:${home.env.PATH}`, OPEN_SESSIONS: '12' })
      return { home, platform }
    })
    const results = await idleIn(homes, 180)
    for (const [index, { platform }] of homes.entries()) {
      const { running, atStart, listings } = results[index]
      assert.equal(running, 12)
      bench.report(`listings a minute as ${platform} (${atStart} look-ups when it first met them)`, listings / 3, {
        atMost: 1,
      })
    }
  },
}
