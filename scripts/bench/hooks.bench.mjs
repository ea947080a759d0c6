import { join } from 'node:path'
import { shimFile } from '../../src-main/agents/shim.ts'
import { Store } from '../../src-main/store/store.ts'
import { programFile } from '../../src-main/system/programs.ts'
import { claim } from '../../src-main/team/claims.ts'
import { getInstance } from '../../src-main/team/instances.ts'
import { resolveTarget } from '../../src-main/team/targets.ts'
import { claudeSession } from '../../src-main/testing/claude-session.ts'
import { makeCorpus } from './corpus.mjs'

/** Half are plain paths. Half are globs from the top of the project, each of which every edit must be tried against. */
const targets = Array.from({ length: 1000 }, (_, n) => (n % 2 ? `src/part-${n}/index.ts` : `**/*.kind-${n}.ts`))

export const benchmarks = {
  async 'the edit hook with 20 live sessions'(bench) {
    const home = bench.home()
    const cwd = home.repository()
    const sessions = Array.from({ length: 20 }, () => claudeSession(home, { cwd }).prompt('Work').mark('busy'))
    const hook = (session, path) => {
      const edit = { hook_event_name: 'PreToolUse', tool_name: 'Edit', tool_input: { file_path: join(cwd, path) } }
      const input = JSON.stringify({ ...edit, session_id: session.id, transcript_path: session.file, cwd })
      return bench.time(() => home.start([shimFile(home.machine), 'hook', 'claude-code'], { input }).done)
    }
    for (const [number, session] of sessions.entries())
      for (let file = 0; file < 50; file++) session.edit(`src/part-${number}/file-${file}.ts`)
    await home.json(['setup', '--yes'])
    await home.json(['index'])
    for (const [number, session] of sessions.entries()) await hook(session, `src/part-${number}/file-0.ts`)

    let run = 0
    const cases = [
      ['a file of its own', () => `src/new-${run++}.ts`, false, 1.4],
      ['a shared file, again', () => 'src/part-1/file-0.ts', false, 1.4],
      ['a shared file, and tells', () => `src/part-2/file-${run++ % 50}.ts`, true, 1.4],
    ]
    for (const [label, path, tells, atMost] of cases) {
      const results = await bench.compare(`${label}, beside node -e 0`, {
        ours: () => hook(sessions[0], path()),
        beside: () => bench.time(() => home.start([process.execPath, '-e', '0']).done),
        atMost,
        runs: 41,
      })
      if (results.some(({ value }) => value.stdout.includes('also being edited') !== tells))
        throw new Error(`The hook gave the wrong answer for ${label}.`)
    }
  },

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
