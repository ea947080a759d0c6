// npm run bench [-- NAME...]: runs the benchmarks whose name or file holds one of the NAMEs, or all of them.
// Each *.bench.mjs here exports `benchmarks`: an object of async functions, by name, that take a `Bench`.
import { readdirSync } from 'node:fs'
import { availableParallelism, loadavg } from 'node:os'
import { Bench, removeCorpora } from './bench.mjs'

const filters = process.argv.slice(2).map((name) => name.toLowerCase())
const chosen = []
for (const file of readdirSync(import.meta.dirname).filter((name) => name.endsWith('.bench.mjs'))) {
  const { benchmarks } = await import(`./${file}`)
  for (const [name, run] of Object.entries(benchmarks)) {
    const label = `${file.replace('.bench.mjs', '')}: ${name}`
    if (filters.length === 0 || filters.some((filter) => label.toLowerCase().includes(filter)))
      chosen.push({ label, run })
  }
}
if (chosen.length === 0) {
  console.error(`No benchmark is named ${filters.join(' or ')}.`)
  process.exit(2)
}

let bench
process.on('exit', () => {
  bench?.close()
  removeCorpora()
})
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

console.log(
  `Node ${process.version}, ${process.platform}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)}`,
)
let failures = 0
for (const { label, run } of chosen) {
  console.log(`\n${label}`)
  bench = new Bench()
  try {
    await run(bench)
  } catch (error) {
    console.log(`  FAILED  ${error.stack}`)
    failures++
  }
  failures += bench.misses
  bench.close()
}
console.log(failures === 0 ? '\nEvery target holds.' : `\n${failures} missed or failed.`)
process.exitCode = failures === 0 ? 0 : 1
