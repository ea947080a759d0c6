import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { openWindow } from '../../e2e/support/window.ts'
import { Script } from '../../src-main/agents/claude-code/script.ts'
import { median } from './bench.mjs'
import { makeCorpus } from './corpus.mjs'

const many = { sessions: 10_000, mb: 200 }

async function inWindow(home, work) {
  const window = await openWindow(home)
  window.page.setDefaultTimeout(300_000)
  try {
    return await work(window)
  } finally {
    await window.close()
  }
}

/** Looks at every frame: Playwright's own waiting backs off, which would be measured too. */
const shown = (page, selector, text = '') =>
  page.waitForFunction(
    ([selector, text]) =>
      [...document.querySelectorAll(selector)].some(({ textContent }) => textContent.includes(text)),
    [selector, text],
  )

function launch(home, selector) {
  const started = performance.now()
  return inWindow(home, async ({ page }) => {
    await shown(page, selector)
    return { ms: performance.now() - started }
  })
}

/** The time between frames while the list moves by `step` pixels in each. */
const frameGaps = (page, step) =>
  page.evaluate(async (step) => {
    const gaps = []
    for (let last = await new Promise(requestAnimationFrame); gaps.length < 600; ) {
      document.querySelector('.list').scrollTop += step
      const now = await new Promise(requestAnimationFrame)
      gaps.push(now - last)
      last = now
    }
    return gaps.sort((a, b) => a - b)
  }, step)

const cpuSeconds = (app) =>
  app.evaluate(({ app }) => app.getAppMetrics().reduce((sum, { cpu }) => sum + cpu.cumulativeCPUUsage, 0))

export const benchmarks = {
  async 'launch with 10,000 sessions'(bench) {
    const { home } = bench.corpus(many)
    const empty = bench.home()
    const beside = () => launch(empty, '.empty')
    await bench.cli(home, ['index'])
    await bench.compare('to the list, beside an empty home', {
      ours: () => launch(home, '[role=option]'),
      beside,
      atMost: 1.5,
    })
    await bench.compare('the same at first launch, with no index', {
      ours() {
        bench.clear(home)
        return launch(home, '[role=option]')
      },
      beside() {
        bench.clear(empty)
        return beside()
      },
      atMost: 1.5,
    })
  },

  async 'from Hand over to the review'(bench) {
    const [small, large] = [1, 100].map((mb) => bench.corpus({ sessions: 1, mb }))
    async function inTheWindow({ home }) {
      bench.clear(home)
      await bench.cli(home, ['index'])
      return inWindow(home, async ({ page }) => {
        await page.getByRole('listbox', { name: 'Sessions' }).getByRole('option').click()
        await shown(page, '[aria-label="Your instructions"]')
        const button = page.getByRole('button', { name: 'Hand over' })
        await button.hover()
        return bench.time(() => button.click().then(() => shown(page, '[aria-label="Packet"]')))
      })
    }
    async function onTheCommandLine({ home, sessions }) {
      bench.clear(home)
      await bench.cli(home, ['index'])
      return bench.time(async () => {
        const { json } = await bench.cli(home, ['relief', 'request', sessions[0].id])
        await bench.cli(home, ['relief', 'show', json.id])
      })
    }
    for (const [where, review] of Object.entries({ window: inTheWindow, 'command line': onTheCommandLine })) {
      const sides = { ours: () => review(large), beside: () => review(small) }
      await bench.compare(`${where}: an indexed 100 MB session, beside 1 MB`, { ...sides, atMost: 2, runs: 3 })
    }
  },

  async 'during a cold index of 10,000 sessions'(bench) {
    await inWindow(bench.corpus(many).home, async ({ page }) => {
      await shown(page, '.index-status progress')
      await shown(page, '[role=option]')
      const waits = await page.evaluate(async () => {
        const waits = []
        // Each step selects another session, and waits until its brief has come from the core.
        while (document.querySelector('.index-status progress')) {
          const [started, before] = [performance.now(), document.querySelector('.facts')]
          document.querySelector('.list').dispatchEvent(new KeyboardEvent('keydown', { key: 'j', bubbles: true }))
          do await new Promise(requestAnimationFrame)
          while ([before, null].includes(document.querySelector('.facts')) && performance.now() - started < 10_000)
          waits.push(performance.now() - started)
          await new Promise((resolve) => window.setTimeout(resolve, 200))
        }
        return waits
      })
      bench.report(`a key press to that session's brief, median of ${waits.length}`, median(waits), {
        unit: ' ms',
        atMost: 250,
      })
      bench.report('the slowest', Math.max(...waits), { unit: ' ms' })
    })
  },

  async 'scrolling and idling with 10,000 sessions'(bench) {
    const { home } = bench.corpus(many)
    await bench.cli(home, ['index'])
    await inWindow(home, async ({ page, app }) => {
      await shown(page, '.facts')
      await setTimeout(15_000)
      const [before, seconds] = [await cpuSeconds(app), 120]
      await setTimeout(seconds * 1000)
      bench.report('idle, all processes, share of one core', (100 * ((await cpuSeconds(app)) - before)) / seconds, {
        unit: '%',
        atMost: 1,
      })
      const [still, moving] = [await frameGaps(page, 0), await frameGaps(page, 120)]
      bench.report('95th percentile frame while scrolling, beside standing still', moving[570] / still[570], {
        unit: '×',
        atMost: 1.5,
      })
    })
  },

  async 'a turn appended to a 100 MB session'(bench) {
    const home = bench.home()
    const [{ id, cwd }] = makeCorpus(join(home.folder, '.claude'), { sessions: 1, mb: 100, cwd: home.repository() })
    const script = new Script(home.machine, { id, cwd })
    // With no parent, the turn would rewind all that came before it.
    script.parent = JSON.parse(readFileSync(script.file, 'utf8').trimEnd().split('\n').at(-1)).uuid
    await bench.cli(home, ['index'])
    await inWindow(home, async ({ page }) => {
      for (const tab of ['Brief', 'Transcript']) {
        await page.getByRole('tab', { name: tab }).click()
        const times = []
        for (let turn = 0; turn < 7; turn++) {
          await setTimeout(2000)
          const text = `Turn ${turn} for the ${tab}`
          script.prompt('Go on').reply(text)
          times.push((await bench.time(() => shown(page, '.prose', text))).ms)
        }
        bench.report(`until the ${tab.toLowerCase()} shows it, median`, median(times), { unit: ' ms', atMost: 1000 })
      }
    })
  },
}
