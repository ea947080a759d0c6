import assert from 'node:assert/strict'
import { utimesSync } from 'node:fs'
import { runSyncMaintenance } from '../../src-main/sync/maintenance.ts'
import { during, seeded, withDevices } from './device.mjs'
import { scenes } from './scenes.mjs'

/** `verify` reads every checkpoint, so homes are changed before they grow slow. */
const killsPerHome = 20
const fourDays = 4 * 24 * 3_600_000

const stepsIn = (stderr) => Number(/soak: (\d+) steps/.exec(stderr)?.[1])

/** `kill` dies exactly at a step. After `tell`, the kill comes from here and lands anywhere, inside SQLite too. */
async function runAndKill({ device, args }, fault) {
  const { child, done } = device.start([...args, '--json'], { fault })
  if (fault.startsWith('tell')) child.stderr.on('data', (text) => /soak: [a-z]/.test(text) && child.kill('SIGKILL'))
  return done
}

async function runAgain({ device, args, refusal, complete }) {
  const { code, stdout, stderr } = await device.cli([...args, '--json'])
  assert.ok(code === 0 || refusal?.test(stderr), `running it again failed: ${stderr}`)
  await complete(code === 0 ? JSON.parse(stdout) : undefined)
}

/** Whatever the kills left must go with ordinary use, here of some days later. */
async function checkNothingPilesUp(devices, next) {
  const then = new Date(Date.now() - fourDays)
  for (const file of devices.flatMap((device) => device.leftovers())) utimesSync(file, then, then)
  await runAgain(await next())
  for (const device of devices) {
    device.home.clock.offset += fourDays
    await device.run('checkpoint', device.session().prompt('Tidy up.').id)
    await device.open((baton) => runSyncMaintenance(baton))
  }
  assert.deepEqual(
    devices.flatMap((device) => device.leftovers()),
    [],
  )
}

async function killInOneHome(name, kills, random, tally) {
  await withDevices(async (a, b) => {
    const next = await scenes[name](a, b, random)
    const goal = tally.kills + kills
    // The first run is left alone, to count the steps.
    let steps = 0
    while (tally.kills < goal) {
      const round = await next()
      const fault = `${random.below(2) ? 'kill' : 'tell'}:${steps && 1 + random.below(steps)}`
      await during(`${name}, ${fault} of ${steps}`, async () => {
        const { code, stdout, stderr } = await runAndKill(round, fault)
        if (code !== null) {
          assert.equal(code, 0, stderr)
          steps = stepsIn(stderr)
          tally.finished++
          return round.complete(JSON.parse(stdout))
        }
        tally.kills++
        // Throws for a death that no step announced.
        tally[/soak: (database|file|git)/.exec(stderr)[1]]++
        tally.steps = Math.max(tally.steps, steps)
        await round.device.verify()
        await round.intact()
        await runAgain(round)
      })
    }
    await during(`${name}, temporary files`, () => checkNothingPilesUp([a, b], next))
  })
}

/** Kills a command that many times. Counts the kills by the kind of step, and the runs that finished first. */
export async function killRepeatedly(name, { seed, kills, progress }) {
  const tally = { kills: 0, database: 0, file: 0, git: 0, finished: 0, steps: 0 }
  while (tally.kills < kills) {
    const random = seeded(`${seed} ${name} ${tally.kills}`)
    await killInOneHome(name, Math.min(killsPerHome, kills - tally.kills), random, tally)
    progress?.(tally)
  }
  return tally
}
