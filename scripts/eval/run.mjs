// Measures packets and verdicts on real sessions: `npm run eval -- FOLDER`. docs/performance.md has the method.
import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { perform } from '../../src-main/api/operations.ts'
import { openBaton } from '../../src-main/catalog/baton.ts'
import { Refusal } from '../../src-main/system/errors.ts'
import { makeHome } from '../../src-main/testing/home.ts'
import { cutSession, readEntries } from './cuts.mjs'
import { namesIn, textOf } from './names.mjs'
import { judgeBlind } from './verdicts.mjs'
import { countArrived, linesSaid, shareArrived } from './words.mjs'

/** Each session is cut at these shares of its lines. */
const cutShares = [0.45, 0.75]
const { values, positionals } = parseArgs({ allowPositionals: true, options: { packets: { type: 'string' } } })

function fail(message) {
  console.error(message)
  process.exit(2)
}

if (positionals.length !== 1) fail('Usage: npm run eval -- FOLDER [--packets FOLDER]')
const folder = resolve(positionals[0])
if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) fail(`${folder} is not a folder.`)
const files = readdirSync(folder, { recursive: true })
  .filter((name) => /\.jsonl?$/.test(name))
  .map((name) => join(folder, name))
  .sort()

const kinds = { all: 'all input', addressed: 'commands, paths, searches' }
const call = { caller: { kind: 'person' }, cwd: '/', signal: new AbortController().signal, progress() {} }

/** Works in a home of its own, since a cut has the id of its session. */
async function inFreshHome(work) {
  const home = makeHome()
  const baton = openBaton(home.machine)
  try {
    return await work(baton, home.folder)
  } finally {
    await baton.close()
    home.remove()
  }
}

const arrivals = []

async function measureCut(baton, scratch, file, entries, share) {
  const cut = await cutSession(baton, file, entries, share, scratch)
  if (!cut) return []
  const run = async (name, input) => (await perform(baton, name, input, call)).result
  const { predecessor: instance } = await run('relief request', { instance: cut.file })
  const conversation = cut.before.map(textOf).join('\n')
  const rows = []
  const said = linesSaid(cut.before)
  for (const form of ['default', 'short']) {
    const { text } = await run('packet', { instance, short: form === 'short' })
    const [packet, tail] = [namesIn(text), namesIn(conversation.slice(-text.length))]
    for (const [kind, names] of Object.entries(cut.names)) {
      const counts = { names: names.size, packet: names.intersection(packet).size, tail: names.intersection(tail).size }
      if (names.size > 0) rows.push({ label: `${form}, ${kinds[kind]}`, size: text.length, ...counts })
    }
    arrivals.push({ form, ...countArrived(said, text) })
    if (values.packets) writeFileSync(join(values.packets, `${basename(file)}-${share}-${form}.md`), text)
  }
  return rows
}

if (values.packets) mkdirSync(values.packets, { recursive: true })
const cuts = []
const verdicts = []
const unreadable = []
for (const file of files) {
  try {
    const { entries } = await inFreshHome((baton) => readEntries(baton, file))
    verdicts.push(...judgeBlind(entries))
    // A session that is one JSON document has no lines to cut at.
    for (const share of file.endsWith('.jsonl') ? cutShares : [])
      cuts.push(...(await inFreshHome((baton, scratch) => measureCut(baton, scratch, file, entries, share))))
  } catch (error) {
    if (!(error instanceof Refusal)) throw error
    unreadable.push(file)
  }
}
if (cuts.length === 0) fail(`None of the ${files.length} files in ${folder} is a session that is long enough to cut.`)

function summed(rows) {
  const sum = (count) => rows.reduce((total, row) => total + count(row), 0)
  const percent = (part, all) => `${((100 * part) / all).toFixed(1)}%`
  const share = (side) =>
    `${percent(
      sum((row) => row[side]),
      sum((row) => row.names),
    )} (${percent(
      sum((row) => row[side] / row.names),
      rows.length,
    )})`
  const size = Math.round(sum((row) => row.size) / rows.length)
  return {
    cuts: rows.length,
    names: sum((row) => row.names),
    'mean size': size,
    packet: share('packet'),
    'plain tail': share('tail'),
  }
}

console.log(`${files.length} files, of which ${unreadable.length} are no session that Baton reads.`)
console.log("The share of all names that were found, and in brackets the mean of the cuts' own shares:")
console.table(
  Object.fromEntries([...Map.groupBy(cuts, ({ label }) => label)].map(([label, rows]) => [label, summed(rows)])),
)
console.log("The share of the agent's lines, and of the person's prohibitions, that arrive word for word:")
console.table(
  Object.fromEntries([...Map.groupBy(arrivals, ({ form }) => form)].map(([form, rows]) => [form, shareArrived(rows)])),
)
const counted = (verdict) => verdicts.filter((one) => one === verdict).length
console.log(
  `${verdicts.length} test runs, judged by the last 15 lines of their output against their exit code: ` +
    `${counted('right')} right, ${counted('unknown')} unknown, ${counted('wrong')} wrong.`,
)
