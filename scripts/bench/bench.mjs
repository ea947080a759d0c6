import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { dataFolder } from '../../src-main/system/machine.ts'
import { programFile } from '../../src-main/system/programs.ts'
import { makeHome } from '../../src-main/testing/home.ts'
import { makeCorpus } from './corpus.mjs'

const corpora = new Map()

export function removeCorpora() {
  for (const { home } of corpora.values()) home.remove()
}

export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}

const figure = (number) => (number >= 100 ? Math.round(number) : Number(number.toPrecision(3))).toLocaleString('en')

/** What a benchmark measures with. Every program runs in a throwaway home. */
export class Bench {
  misses = 0
  #homes = []

  /** An empty home, as in the tests, that goes when this benchmark ends. */
  home() {
    this.#homes.push(makeHome())
    return this.#homes.at(-1)
  }

  /**
   * A home whose Claude Code store holds a generated corpus, and no data of Baton's. It is shared by the whole run, so
   * leave its transcripts as they are, or make your own with `makeCorpus`. `sessions` are as that gives them.
   */
  corpus({ sessions, mb }) {
    const key = `${sessions} ${mb}`
    if (!corpora.has(key)) {
      const corpus = { home: makeHome() }
      corpora.set(key, corpus)
      corpus.sessions = makeCorpus(join(corpus.home.folder, '.claude'), { sessions, mb })
    }
    this.clear(corpora.get(key).home)
    return corpora.get(key)
  }

  /** Removes all of Baton's data from a home. */
  clear(home) {
    rmSync(dataFolder(home.machine), { recursive: true, force: true })
  }

  /** Runs Node with these arguments, and throws unless it succeeds. Gives `{ms, peakMb, stdout}`. */
  async node(home, args, options) {
    const started = performance.now()
    const argv = [process.execPath, '--require', join(import.meta.dirname, 'usage.cjs'), ...args]
    const { code, stdout, stderr } = await home.start(argv, options).done
    const ms = performance.now() - started
    if (code !== 0) throw new Error(`node ${args.join(' ')} exited with ${code}: ${stderr}`)
    return { ms, peakMb: (Number(/.*peak kB (\d+)/s.exec(stderr)?.[1]) * 1024) / 1e6, stdout }
  }

  /** Runs the built command line with `--json`. Gives `{ms, peakMb, json}`. */
  async cli(home, args, options) {
    const { stdout, ...cost } = await this.node(home, [programFile('cli'), ...args, '--json'], options)
    return { ...cost, json: JSON.parse(stdout) }
  }

  /** Times a function in this process. Gives `{ms, value}`. */
  async time(work) {
    const started = performance.now()
    const value = await work()
    return { ms: performance.now() - started, value }
  }

  /**
   * Runs `ours` and `beside` in turn, after one pair that warms caches, and reports the median of the pairs' ratios.
   * Each gives `{ms}`, as `cli`, `node` and `time` do. Gives the results of `ours`.
   */
  async compare(label, { ours, beside, atMost, peakMb, runs = 5 }) {
    const pairs = []
    for (let run = 0; run <= runs; run++) pairs.push({ beside: await beside(), ours: await ours() })
    pairs.shift()
    const [a, b] = ['ours', 'beside'].map((side) => figure(median(pairs.map((pair) => pair[side].ms))))
    const ratio = median(pairs.map((pair) => pair.ours.ms / pair.beside.ms))
    this.report(`${label} (${a} ms beside ${b} ms)`, ratio, { unit: '×', atMost })
    const peak = Math.max(...pairs.map((pair) => pair.ours.peakMb))
    if (peak || peakMb) this.report('peak memory', peak, { unit: ' MB', atMost: peakMb })
    return pairs.map((pair) => pair.ours)
  }

  /** Prints a figure, against its target if it has one. */
  report(label, value, { unit = '', atMost, atLeast } = {}) {
    const holds = (atMost === undefined || value <= atMost) && (atLeast === undefined || value >= atLeast)
    const target =
      atMost !== undefined
        ? `, at most ${figure(atMost)}${unit}`
        : atLeast !== undefined
          ? `, at least ${figure(atLeast)}${unit}`
          : ''
    if (!holds) this.misses++
    console.log(`  ${(target ? (holds ? 'holds' : 'MISSED') : '').padEnd(8)}${label}: ${figure(value)}${unit}${target}`)
  }

  close() {
    for (const home of this.#homes.splice(0)) home.remove()
  }
}
