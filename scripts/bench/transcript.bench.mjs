import { utimesSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { openWindow } from '../../e2e/support/window.ts'
import { openBaton } from '../../src-main/catalog/baton.ts'
import { makeCorpus } from './corpus.mjs'

/** An indexed home with many sessions. The first in the list is one of them, and the second is a long one. */
async function makeSide(bench, { sessions, longMb }) {
  const home = bench.home()
  const store = join(home.folder, '.claude')
  const [long] = makeCorpus(store, { sessions: 1, mb: longMb, seed: 2 })
  const others = makeCorpus(store, { sessions: sessions - 1, mb: sessions / 50 })
  // They changed an hour apart, as years of work would have.
  for (const [hours, { file }] of others.toSpliced(1, 0, long).entries())
    utimesSync(file, new Date(), Date.now() / 1000 - 3600 * hours)
  await bench.cli(home, ['index'])
  const prompts = others.slice(0, 7).map(({ instructions }) => instructions[0].slice(8, -1).split(' '))
  return { home, prompts }
}

/** A fresh window that shows the first session's transcript, and has finished looking at the stores. */
async function inWindow({ home }, work) {
  const { page, close } = await openWindow(home)
  page.setDefaultTimeout(120_000)
  try {
    await page.getByRole('listbox', { name: 'Sessions' }).getByRole('option').first().click()
    await page.getByRole('tab', { name: 'Transcript' }).click()
    await page.locator('.markdown').first().waitFor()
    await setTimeout(3000)
    return await work(page)
  } finally {
    await close()
  }
}

/** The time from a click on the long session until the end of its transcript is drawn, with its diffs. */
const open = (page) =>
  page.evaluate(async () => {
    const [started, before] = [performance.now(), document.querySelector('.transcript')]
    document.querySelectorAll('[role=option]')[1].click()
    const isDrawn = (now) => now && now !== before && now.querySelector('.diff-line') && !now.querySelector('.pending')
    while (!isDrawn(document.querySelector('.transcript'))) await new Promise(requestAnimationFrame)
    return { ms: performance.now() - started }
  })

/** The mean time from a query being typed until its results are drawn. */
async function search(page, queries) {
  const field = page.getByLabel('Search all sessions')
  const drawn = []
  await page.evaluate(() => {
    addEventListener('input', () => (window.typedAt = performance.now()), true)
    new MutationObserver(() => {
      if (document.querySelector('[aria-label="Search results"] mark')) window.drawnAt ??= performance.now()
    }).observe(document.body, { childList: true, subtree: true })
  })
  for (const query of queries) {
    await field.clear()
    await setTimeout(400)
    await page.evaluate(() => (window.drawnAt = undefined))
    await field.fill(query)
    drawn.push(await (await page.waitForFunction(() => window.drawnAt - window.typedAt)).jsonValue())
  }
  return { ms: drawn.reduce((sum, ms) => sum + ms) / drawn.length }
}

/** The page's tasks of over 50 ms while the transcript is scrolled up by a wheel, and dragged to far places. */
async function scroll(page) {
  await page.locator('.transcript').hover()
  await page.evaluate(() => {
    window.longTasks = []
    new PerformanceObserver((list) =>
      window.longTasks.push(...list.getEntries().map(({ duration }) => duration)),
    ).observe({ type: 'longtask' })
  })
  for (let step = 0; step < 400; step++) await page.mouse.wheel(0, -120)
  for (let tenth = 1; tenth < 10; tenth++) {
    await page
      .locator('.transcript')
      .evaluate((element, tenth) => (element.scrollTop = (element.scrollHeight * tenth) / 10), tenth)
    await setTimeout(500)
  }
  // A task of known length shows that long ones are seen at all.
  await page.evaluate(() =>
    window.setTimeout(() => {
      for (const end = performance.now() + 500; performance.now() < end; );
    }),
  )
  await page.waitForFunction(() => window.longTasks.at(-1) >= 499)
  return page.evaluate(() => window.longTasks.slice(0, -1))
}

export const benchmarks = {
  async 'a 100 MB session among 10,000, beside 1 MB among 1,000'(bench) {
    const large = await makeSide(bench, { sessions: 10_000, longMb: 100 })
    const small = await makeSide(bench, { sessions: 1000, longMb: 1 })
    const compare = (label, work) =>
      bench.compare(label, {
        ours: () => inWindow(large, (page) => work(page, large)),
        beside: () => inWindow(small, (page) => work(page, small)),
        atMost: 1.5,
        runs: 3,
      })
    await compare('opening the transcript', open)
    // Both corpora have one vocabulary. Each query is one word, or four in another order.
    const queries = small.prompts.flatMap((words) => [words[0], words.slice(0, 4).reverse().join(' ')])
    await compare('a search, with the pause in typing that it waits for', (page) => search(page, queries))

    const [ours, beside] = [large, small].map(({ home }) => openBaton(home.machine))
    const searchEach = (baton) => () =>
      bench.time(async () => {
        for (const query of queries) await baton.catalog.search(query, { limit: 200 })
      })
    await bench.compare(`${queries.length} searches in the core alone`, {
      ours: searchEach(ours),
      beside: searchEach(beside),
      atMost: 1.5,
    })
    await Promise.all([ours.close(), beside.close()])

    const atStart = await inWindow(large, async (page) => {
      await open(page)
      await page.getByRole('button', { name: 'Go to the start' }).click()
      return bench.time(() => page.waitForFunction(() => document.querySelector('.diff-line')))
    })
    bench.report('the first diff far from the end, for which all is read once', atStart.ms, { unit: ' ms' })

    const tasks = await inWindow(large, (page) => open(page).then(() => scroll(page)))
    bench.report(`tasks over 50 ms while scrolling [${tasks.map(Math.round)}]`, tasks.length, { atMost: 0 })
  },
}
