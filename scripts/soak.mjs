// npm run soak [-- NAME... --seed N --kills N]: runs the parts whose name holds one of the NAMEs, or all of them.
import { availableParallelism, loadavg } from 'node:os'
import { parseArgs } from 'node:util'
import { crowd } from './soak/crowd.mjs'
import { faults, underFault } from './soak/damage.mjs'
import { devices } from './soak/device.mjs'
import { killRepeatedly } from './soak/kills.mjs'
import { scenes } from './soak/scenes.mjs'
import { textStaysText } from './soak/text.mjs'

const { values, positionals: filters } = parseArgs({
  allowPositionals: true,
  options: { seed: { type: 'string', default: '1' }, kills: { type: 'string', default: '800' } },
})
const partsAtOnce = 5
const { seed } = values
const kills = Math.ceil(Number(values.kills) / Object.keys(scenes).length)

const progressOf = (name) => (tally) => console.error(`        ${name}: ${tally.kills} of ${kills} kills`)

async function crowds() {
  const total = {}
  // Many short ones for the race to make the databases, and a long one.
  for (const [index, turns] of [1, 1, 1, 1, 12].entries()) {
    const tally = await crowd({ seed: `${seed} ${index}`, turns })
    for (const [name, number] of Object.entries(tally)) total[name] = (total[name] ?? 0) + number
  }
  return total
}

const parts = [
  ['crowd', crowds],
  ...Object.keys(faults).map((name) => [`fault: ${name}`, () => underFault(name, { seed })]),
  ...['text', 'json'].map((form) => [`hostile text: ${form}`, () => textStaysText(form, { seed })]),
  ...Object.keys(scenes).map((name) => [
    `kills: ${name}`,
    () => killRepeatedly(name, { seed, kills, progress: progressOf(name) }),
  ]),
].filter(([name]) => filters.length === 0 || filters.some((filter) => name.includes(filter)))

if (parts.length === 0 || !(kills > 0)) {
  console.error(kills > 0 ? `No part is named ${filters.join(' or ')}.` : '--kills takes a positive number.')
  process.exit(2)
}

process.on('exit', () => {
  for (const device of devices) device.remove()
})
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1))

const cores = availableParallelism()
console.log(
  `Seed ${seed}, Node ${process.version}, ${process.platform}, ${cores} cores, load ${loadavg()[0].toFixed(1)}`,
)
let failures = 0
async function takeParts() {
  while (parts.length > 0) {
    const [name, run] = parts.shift()
    try {
      const counts = Object.entries(await run()).map(([what, number]) => `${what} ${number}`)
      console.log(`ok      ${name}: ${counts.join(', ')}`)
    } catch (error) {
      console.log(`FAILED  ${name}\n${error.stack}\n${error.cause?.stack.match(/^ +at .*/gm)?.join('\n') ?? ''}`)
      failures++
    }
  }
}
await Promise.all(Array.from({ length: partsAtOnce }, takeParts))
console.log(`${failures === 0 ? 'Everything held' : `${failures} failed`}, in ${Math.round(process.uptime())} s.`)
process.exitCode = failures === 0 ? 0 : 1
