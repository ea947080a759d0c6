import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { catalogFile } from '../../src-main/catalog/editors.ts'
import { storeFile } from '../../src-main/store/store.ts'
import { listProblems } from '../../src-main/system/problems.ts'
import { teamAtWork } from './commands.mjs'
import { during, seeded, withDevices } from './device.mjs'

/** File modes do not bind root until it gives up the right to override them. */
const boundByModes =
  process.getuid() === 0 ? ['setpriv', '--bounding-set=-dac_override', '--inh-caps=-dac_override'] : []

/** Gives the format that it had. */
function setFormat(file, format) {
  const database = new Database(file)
  const before = database.pragma('user_version', { simple: true })
  database.pragma(`user_version = ${format}`)
  database.close()
  return before
}

function spoil(file, random) {
  const bytes = readFileSync(file)
  const page = bytes.readUInt16BE(16)
  const ways = [
    () => Buffer.from(random.text(8192)),
    () => bytes.subarray(0, page * 2),
    () => bytes.fill(0, page),
    () => {
      const start = page * random.below(bytes.length / page)
      return bytes.fill(random.text(64), start, start + page)
    },
  ]
  writeFileSync(file, ways[random.below(ways.length)]())
}

/**
 * `begin` brings a fault about, and may give `mend` and options for starting the command. A command that fails must say
 * `cause`; where there is none, it may not fail. With `advances`, the fault comes later each time until it is too late.
 */
export const faults = {
  'no file may grow': {
    cause: /file-size limit/,
    begin: () => ({ under: ['sh', '-c', 'ulimit -f 0 && exec "$@"', 'sh'] }),
  },
  'the disk fills midway': {
    cause: /is full/,
    advances: true,
    begin: (_device, _random, step) => ({ fault: `full:${step}` }),
  },
  'a read-only store': {
    cause: /is read-only/,
    begin({ data }) {
      execFileSync('chmod', ['-R', 'u-w', data])
      return { under: boundByModes, mend: () => execFileSync('chmod', ['-R', 'u+w', data]) }
    },
  },
  'a deleted project': {
    cause: /shop.* (no longer exists|does not exist|is not a folder)|no folder .*shop/,
    begin({ cwd, home }) {
      const away = join(home.root, 'away')
      renameSync(cwd, away)
      return { cwd: home.folder, mend: () => renameSync(away, cwd) }
    },
  },
  'a damaged index': { begin: ({ home }, random) => spoil(catalogFile(home.machine), random) },
  'a newer index': { begin: ({ home }) => void setFormat(catalogFile(home.machine), 999) },
  'a damaged team database': {
    cause: /team\.db was damaged.*was restored/,
    hookCause: /team\.db/,
    begin(device, random) {
      spoil(storeFile(device.home.machine), random)
      // A command may not have read the damaged page. This reads them all.
      return { mend: () => device.run('verify').catch(({ message }) => assert.match(message, /was restored/)) }
    },
  },
  'a newer team database': {
    cause: /newer release/,
    begin({ home }) {
      const file = storeFile(home.machine)
      const format = setFormat(file, 999)
      const before = readFileSync(file)
      return {
        mend() {
          assert.ok(readFileSync(file).equals(before), 'the database was changed')
          setFormat(file, format)
        },
      }
    },
  },
}

/** Whether the command did its work. If not, it must have said why: a hook says so to `doctor`, and lets the agent go on. */
async function attempt(device, command, { cause, hookCause = cause }, { mend, ...options } = {}) {
  const { args, input, done } = command
  const { code, stdout, stderr } = await device.cli(args, { input, ...options })
  const told = [stderr, ...listProblems(device.home.machine).map(({ message }) => message)].join('\n')
  await mend?.()
  rmSync(join(device.data, 'problems'), { recursive: true, force: true })
  assert.doesNotMatch(stderr, /^\s+at /m, 'a stack trace was shown')
  if (code === 0 && stdout !== '') {
    assert.ok(await done(JSON.parse(stdout)), `it succeeded, and its work is missing: ${stdout}`)
    return true
  }
  const [exit, said, pattern] = input ? [0, told, hookCause] : [1, stderr, cause]
  assert.ok(code === exit && pattern?.test(said), `it exited with ${code} and said: ${said}`)
  // An approval that went through names the command that finishes it.
  const next = /`baton (relief launch \w+)` tries again/.exec(stderr)?.[1]
  if (next) command.args = [...next.split(' '), '--no-launch', '--json']
  return false
}

/** Runs the main commands and the hooks under a fault, or `sample` of them. What fails must work once it is mended. */
export function underFault(name, { seed, sample = Number.POSITIVE_INFINITY, stride = 6 }) {
  const fault = faults[name]
  const random = seeded(`${seed} ${name}`)
  const tally = { commands: 0, worked: 0, named: 0 }
  return withDevices(async (a, b) => {
    const { commands, checkNothingLost } = await teamAtWork(a, b)
    async function tryOut(command, step) {
      if (!existsSync(catalogFile(a.home.machine))) await a.run('index')
      const worked = await during(`step ${step}`, () => attempt(a, command, fault, fault.begin(a, random, step)))
      await checkNothingLost()
      tally[worked ? 'worked' : 'named']++
      if (worked) return
      if (fault.advances) await tryOut(command, step + 1 + random.below(stride))
      else await during('once mended', () => attempt(a, command, {}))
    }
    for (const command of random.some(commands, sample)) {
      await during(`${name}, ${command.name}`, () => tryOut(command, 1))
      tally.commands++
    }
    return tally
  })
}
