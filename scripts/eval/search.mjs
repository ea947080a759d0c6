// Measures how often a loosely worded query finds its session: `npm run eval -- search FOLDER LABELS...`.
// A file of labels is JSON: [{"query": "…", "session": "ID"}]. docs/performance.md has the method.
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { z } from 'zod'
import { openBaton } from '../../src-main/catalog/baton.ts'
import { consultedFolder } from '../../src-main/catalog/outside.ts'
import { makeHome } from '../../src-main/testing/home.ts'

const [folder, ...labelFiles] = process.argv.slice(2)
if (labelFiles.length === 0 || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
  console.error('Usage: npm run eval -- search FOLDER LABELS...')
  process.exit(2)
}
const schema = z.array(z.object({ query: z.string().min(1), session: z.string() })).min(1)
const sets = labelFiles.map((file) => [basename(file), schema.parse(JSON.parse(readFileSync(file, 'utf8')))])

/** The session's place in the results, counted from 1. It is 0 if the session is not among them. */
async function rankOf(catalog, { query, session }) {
  if (!catalog.get(session)) throw new Error(`${folder} has no session ${session}.`)
  return [...new Set((await catalog.search(query)).map((hit) => hit.session))].indexOf(session) + 1
}

const home = makeHome()
const baton = openBaton(home.machine)
try {
  const names = readdirSync(folder, { recursive: true }).filter((name) => /\.jsonl?$/.test(name))
  for (const [index, name] of names.sort().entries()) {
    const place = join(consultedFolder(home.machine), String(index))
    mkdirSync(place, { recursive: true })
    symlinkSync(resolve(folder, name), join(place, basename(name)))
  }
  console.log(`${(await baton.catalog.refresh()).sessions} sessions.`)
  const table = {}
  for (const [name, labels] of sets) {
    const ranks = []
    for (const label of labels) ranks.push(await rankOf(baton.catalog, label))
    const within = (places) => ranks.filter((rank) => rank > 0 && rank <= places).length
    table[name] = { queries: labels.length, first: within(1), 'first three': within(3), 'first ten': within(10) }
  }
  console.table(table)
} finally {
  await baton.close()
  home.remove()
}
