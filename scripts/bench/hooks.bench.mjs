import { join } from 'node:path'
import { shimFile } from '../../src-main/agents/shim.ts'
import { Store } from '../../src-main/store/store.ts'
import { programFile } from '../../src-main/system/programs.ts'
import { claim } from '../../src-main/team/claims.ts'
import { getInstance } from '../../src-main/team/instances.ts'
import { resolveTarget } from '../../src-main/team/targets.ts'
import { makeCorpus } from './corpus.mjs'

/** Half are plain paths. Half are globs from the top of the project, each of which every edit must be tried against. */
const targets = Array.from({ length: 1000 }, (_, n) => (n % 2 ? `src/part-${n}/index.ts` : `**/*.kind-${n}.ts`))

export const benchmarks = {
  async 'the edit hook with 1,000 claims'(bench) {
    const home = bench.home()
    const cwd = home.repository()
    const [holder, editor] = makeCorpus(join(home.folder, '.claude'), { sessions: 2, mb: 40, cwd })
    await home.json(['setup', '--yes'])
    const { instance } = await home.json(['join', 'coder', '--session', holder.id])
    const store = new Store(home.machine)
    store.write(() => {
      for (const target of targets) claim(store, instance, resolveTarget(getInstance(store, instance), target, cwd))
    })
    store.close()

    const timed = (argv, input) => bench.time(() => home.start(argv, { input }).done)
    const doors = {
      'the installed hook': [shimFile(home.machine)],
      '`baton hook`': [process.execPath, programFile('cli')],
    }
    for (const [door, argv] of Object.entries(doors)) {
      for (const [verdict, path] of [
        ['allows', 'src/free.ts'],
        ['denies', 'src/part-999/index.ts'],
      ]) {
        const input = JSON.stringify({
          hook_event_name: 'PreToolUse',
          session_id: editor.id,
          transcript_path: editor.file,
          cwd,
          tool_name: 'Edit',
          tool_input: { file_path: join(cwd, path) },
        })
        const results = await bench.compare(`${door} ${verdict}, beside node -e 0`, {
          ours: () => timed([...argv, 'hook', 'claude-code'], input),
          beside: () => timed([process.execPath, '-e', '0']),
          atMost: 2,
          runs: 31,
        })
        if (results.some(({ value }) => value.stdout.includes('"deny"') !== (verdict === 'denies'))) {
          throw new Error(`The hook gave the wrong answer for ${path}.`)
        }
      }
    }
  },
}
