import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { installOnHost, startSshd } from '../../src-main/testing/sshd.ts'
import { generateTurns, makeCorpus } from './corpus.mjs'

const paths = Array.from({ length: 500 }, (_, index) => `src/part${index % 20}/file${index}.ts`)

/** A session of 100 MB, in a checkout with 500 changed files. */
async function makeSource(bench) {
  const home = bench.home()
  const cwd = home.repository('shop', Object.fromEntries(paths.map((path) => [path, `// ${path}\n`])))
  const texts = generateTurns().flatMap(({ calls }) => calls.map(({ text }) => text))
  for (const path of paths) home.write(join(cwd, path), texts.next().value)
  const [session] = makeCorpus(join(home.folder, '.claude'), { sessions: 1, mb: 100, cwd })
  const list = [session.file, ...paths.map((path) => join(cwd, path))]
  return { home, cwd, session, list: home.write(join(home.root, 'list'), list.join('\n')) }
}

async function compareOver(bench, { home, cwd, session, list }, label, line, atMost) {
  let hosts = 0
  /** Each run gets a host that has only a clone, and has run Baton once. */
  async function onNewHost(work) {
    const host = bench.home()
    host.git(host.folder, 'clone', '-q', cwd, 'shop')
    installOnHost(host)
    await host.json(['status'])
    const sshd = await startSshd(host)
    try {
      return await work(sshd.admit(home, `${line.bytesPerSecond ?? 0}-${++hosts}`, line), host)
    } finally {
      await sshd.remove()
      host.remove()
    }
  }
  async function pass(name, host) {
    const run = await bench.cli(home, ['pass', session.id, '--host', name, '--yes', '--no-launch'])
    assert.deepEqual(readFileSync(join(host.folder, 'shop', paths.at(-1))), readFileSync(join(cwd, paths.at(-1))))
    await home.json(['relief', 'undo', run.json.relief])
    return run
  }
  const rsync = (name) =>
    bench.time(async () => {
      const { code, stderr } = await home.start(['rsync', '-az', `--files-from=${list}`, '/', `${name}:copy`]).done
      assert.equal(code, 0, stderr)
    })
  await bench.compare(label, { ours: () => onNewHost(pass), beside: () => onNewHost(rsync), atMost, runs: 3 })
}

export const benchmarks = {
  async 'pass of a 100 MB session with 500 changed files to a host'(bench) {
    const source = await makeSource(bench)
    await compareOver(bench, source, 'on loopback, beside rsync -z', {}, 1.5)
    await compareOver(bench, source, 'at 20 Mbit/s, beside rsync -z', { droppable: true, bytesPerSecond: 2.5e6 }, 1.5)
  },
}
