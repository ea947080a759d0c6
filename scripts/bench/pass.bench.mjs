import assert from 'node:assert/strict'
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { makeCorpus } from './corpus.mjs'

export const benchmarks = {
  async 'a whole session to another profile'(bench) {
    function passOf(mb) {
      const home = bench.home()
      const work = join(home.folder, 'work')
      const [{ id }] = makeCorpus(join(home.folder, '.claude'), { sessions: 1, mb, cwd: home.repository() })
      return async () => {
        bench.clear(home)
        rmSync(work, { recursive: true, force: true })
        mkdirSync(work)
        await bench.cli(home, ['profiles', 'add', 'claude-code', work, '--name', 'work'])
        await bench.cli(home, ['index'])
        const result = await bench.cli(home, ['pass', id, '--to', 'work', '--carry', 'whole', '--no-launch', '--yes'])
        assert.equal(result.json.carry, 'whole')
        return result
      }
    }
    await bench.compare('an indexed 100 MB session, beside 1 MB', { ours: passOf(100), beside: passOf(1), atMost: 4 })
  },
}
