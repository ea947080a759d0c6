// Measures packets and verdicts on real sessions: `npm run eval -- FOLDER`. docs/packets.md has the method.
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

const found = (names, text) => names.intersection(namesIn(text)).size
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

async function measureCut(baton, scratch, file, entries, share) {
  const cut = await cutSession(baton, file, entries, share, scratch)
  if (!cut) return []
  const run = async (name, input) => (await perform(baton, name, input, call)).result
  const { predecessor: instance } = await run('relief request', { instance: cut.file })
  const conversation = cut.before.map(textOf).join('\n')
  const forms = {}
  for (const form of ['default', 'short']) {
    const { text } = await run('packet', { instance, short: form === 'short' })
    forms[form] = {
      size: text.length,
      packet: found(cut.names, text),
      tail: found(cut.names, conversation.slice(-text.length)),
    }
    if (values.packets) writeFileSync(join(values.packets, `${basename(file)}-${share}-${form}.md`), text)
  }
  return [{ names: cut.names.size, ...forms }]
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

const sum = (count) => cuts.reduce((total, cut) => total + count(cut), 0)
const percent = (part, all) => `${((100 * part) / all).toFixed(1)}%`
const names = sum((cut) => cut.names)
console.log(`${files.length} files, of which ${unreadable.length} are no session that Baton reads.`)
console.log(`${cuts.length} cuts, and ${names} names that the agent went on to use from memory.`)
console.table(
  Object.fromEntries(
    ['default', 'short'].map((form) => [
      form,
      {
        'mean size': Math.round(sum((cut) => cut[form].size) / cuts.length),
        'in the packet': percent(
          sum((cut) => cut[form].packet),
          names,
        ),
        'in the plain tail': percent(
          sum((cut) => cut[form].tail),
          names,
        ),
        'packet, mean of cuts': percent(
          sum((cut) => cut[form].packet / cut.names),
          cuts.length,
        ),
        'tail, mean of cuts': percent(
          sum((cut) => cut[form].tail / cut.names),
          cuts.length,
        ),
      },
    ]),
  ),
)
const counted = (verdict) => verdicts.filter((one) => one === verdict).length
console.log(
  `${verdicts.length} test runs, judged by the last 15 lines of their output against their exit code: ` +
    `${counted('right')} right, ${counted('unknown')} unknown, ${counted('wrong')} wrong.`,
)
