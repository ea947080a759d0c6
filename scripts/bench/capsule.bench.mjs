import assert from 'node:assert/strict'
import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { generateX25519Identity, identityToRecipient } from 'age-encryption'
import { programFile } from '../../src-main/system/programs.ts'

/** Switchboard's method: the whole file through zlib at level 9, as base64 in JSON, with its hash. */
const zlibAndBase64 = `
const fs = require('node:fs')
const [from, to] = process.argv.slice(1)
const bytes = fs.readFileSync(from)
const data = require('node:zlib').deflateSync(bytes, { level: 9 }).toString('base64')
fs.writeFileSync(to, JSON.stringify({ sha256: require('node:crypto').hash('sha256', bytes), data }))
`

/** Interrupts a command once `started` holds, and gives how long it then took to stop. */
async function cancel(home, args, started) {
  const { child, done } = home.start([process.execPath, programFile('cli'), ...args])
  while (child.exitCode === null && !started()) await setTimeout(20)
  const at = performance.now()
  child.kill('SIGINT')
  const { code, stderr } = await done
  assert.equal(code, 1)
  assert.match(stderr, /Cancelled/)
  return performance.now() - at
}

const temporariesIn = (folder) =>
  existsSync(folder) ? readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.tmp')) : []

export const benchmarks = {
  async 'export of a 100 MB session'(bench) {
    const { home, sessions } = bench.corpus({ sessions: 1, mb: 100 })
    const { root } = bench.home()
    const [ours, theirs] = [join(root, 'ours.baton'), join(root, 'theirs.json')]
    const run = () => bench.cli(home, ['export', sessions[0].id, '-o', ours, '--yes'])
    const beside = () => bench.node(home, ['-e', zlibAndBase64, sessions[0].file, theirs])
    await bench.compare('time, secret scan included, beside zlib 9 and base64', { ours: run, beside, atMost: 1 / 2 })
    bench.report('size beside it', statSync(ours).size / statSync(theirs).size, { unit: '×', atMost: 0.6 })
    const recipient = await identityToRecipient(await generateX25519Identity())
    const sealed = () => bench.cli(home, ['export', sessions[0].id, '-o', ours, '--recipient', recipient, '--yes'])
    await bench.compare('time, sealed to a key', { ours: sealed, beside, atMost: 1 / 4 })
    const cold = () => {
      bench.clear(home)
      return run()
    }
    await bench.compare('time, for a session that Baton has never read', { ours: cold, beside, runs: 3 })
  },

  async 'export and import of a 1 GB session'(bench) {
    const { home, sessions } = bench.corpus({ sessions: 1, mb: 1000 })
    const [{ id, instructions }] = sessions
    const other = bench.home()
    const file = join(other.root, 'big.baton')
    const exporting = ['export', id, '-o', file, '--yes']
    const importing = ['import', file, '--cwd', other.repository(), '--yes']
    async function measure(label, where, args, options) {
      const { ms, peakMb, json } = await bench.cli(where, args, options)
      bench.report(`peak memory, ${label} (${(ms / 1000).toFixed(1)} s)`, peakMb, { unit: ' MB', atMost: 300 })
      return json
    }

    await measure('export of a session that Baton has never read', home, exporting)
    await measure('export', home, exporting)
    const store = join(other.folder, '.claude')
    const stopped = await cancel(other, importing, () =>
      readdirSync(other.folder).some((name) => name.endsWith('.tmp')),
    )
    assert.equal(existsSync(store), false)
    bench.report('cancel of an import', stopped, { unit: ' ms' })
    await measure('import', other, importing)
    const brief = await other.json(['brief', id])
    assert.deepEqual(
      brief.instructions.map(({ text }) => text),
      instructions,
    )

    const env = { BATON_PASSPHRASE: 'correct horse battery staple' }
    await measure('sealed export', home, exporting, { env })
    assert.equal(
      (await measure('sealed import, compared with the copy there', other, importing, { env })).relation,
      'same',
    )
    bench.report('cancel of an export', await cancel(home, exporting, () => temporariesIn(other.root).length > 0), {
      unit: ' ms',
    })
    assert.deepEqual(temporariesIn(other.root), [])
  },
}
