import { expect, test } from 'vitest'
import { editsAskedFor } from '../agents/edits.ts'
import { agentIds } from '../agents/index.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'
import { installSamples } from '../testing/samples.ts'
import { diffsOf } from './diffs.ts'

const diffs = (input) => diffsOf(editsAskedFor(['/shop/a.ts'], input), '/shop')

test.each([
  { old_string: 'a\nb', new_string: 'a\nc' },
  { oldString: 'a\nb', newString: 'a\nc' },
  { old_str: 'a\r\nb\r\n', new_str: 'a\r\nc\r\n' },
  { edits: [{ oldText: 'a\nb', newText: 'a\nc' }] },
])('a replacement is a diff without line numbers: %j', (input) => {
  expect(diffs(input)).toEqual([{ path: 'a.ts', kind: 'changed', hunks: '@@\n a\n-b\n+c', added: 1, removed: 1 }])
})

test('a patch gives a diff for each file, also inside a shell command', () => {
  const patch = `apply_patch <<'END'\n*** Begin Patch\n*** Add File: new.md\n+*** Hi\n*** Update File: a.ts\n*** Move to: b.ts
@@ total\n-1\n+2\n*** End of File\n*** Update File: c.ts\n-x\n*** Delete File: old.ts\n*** End Patch\nEND`
  expect(diffs(patch)).toMatchObject([
    { path: 'new.md', kind: 'created', hunks: '@@ -0,0 +1,1 @@\n+*** Hi' },
    { path: 'a.ts', movedTo: 'b.ts', hunks: '@@ total\n-1\n+2' },
    { path: 'c.ts', hunks: '@@\n-x' },
    { path: 'old.ts', kind: 'deleted', hunks: '' },
  ])
})

test('a secret is redacted, also one of several lines of which a hunk changes the middle', () => {
  const [begin, end] = ['BEGIN', 'END'].map((word) => `-----${word} PRIVATE KEY-----`)
  const [old, now] = ['MIIEold', 'MIIEnew'].map((start) => start + 'Qx7v'.repeat(30))
  const edits = [
    { path: 'a', kind: 'changed', hunks: `@@ -1,3 +1,3 @@\n ${begin}\n-${old}\n+${now}\n ${end}\n` },
    { path: 'b', kind: 'written', after: `${begin}\n${now}\n${end}\nlast` },
  ]
  const shown = JSON.stringify(diffsOf(edits, ''))
  expect(shown).not.toContain('Qx7v')
  expect(shown).toContain('+last')
})

test('a huge edit is cut, and says so', () => {
  const lines = (word) => Array.from({ length: 2500 }, (_, index) => `${word} ${index}`).join('\n')
  const [{ hunks, added, removed }] = diffs({ old_string: lines('old'), new_string: lines('new') })
  expect([added, removed, hunks.split('\n').at(-1)]).toEqual([2500, 2500, "\\ 2001 more lines, in the call's input"])
})

test("edits follow a growing session, and the changes of a file include a subagent's and a shell's", async () => {
  const { home, run } = testBaton()
  const script = claudeSession(home, { cwd: '/shop' }).prompt('Go.').edit('a.ts', 'one\n')
  const session = script.id
  const hunksAt = async (at) => (await run('diffs', { session, at })).map(({ hunks }) => hunks)
  expect(await hunksAt('2')).toEqual(['@@ -0,0 +1,1 @@\n+one'])

  const input = { file_path: '/shop/a.ts', old_string: 'one', new_string: 'two' }
  script.call('Edit', input, { pending: true })
  expect(await hunksAt('3')).toEqual(['@@\n-one\n+two'])
  const [{ id }] = (await run('show', { session, at: '3', before: 0 })).entries
  const structuredPatch = [{ oldStart: 7, oldLines: 1, newStart: 7, newLines: 1, lines: ['-one', '+two'] }]
  script.raw({
    type: 'user',
    message: { content: [{ type: 'tool_result', tool_use_id: id, content: 'OK' }] },
    toolUseResult: { filePath: '/shop/a.ts', structuredPatch },
  })
  expect(await hunksAt('3')).toEqual(['@@ -7,1 +7,1 @@\n-one\n+two'])

  script.call('Edit', input, { failed: true }).command('echo 3 >> a.ts').subagent('Tidy').edit('a.ts', 'four\n')
  const { files, changes } = await run('changes', { session })
  expect(files).toEqual([{ path: 'a.ts', changes: 4, deleted: false }])
  expect(changes.map(({ madeBy, command }) => command ?? madeBy)).toEqual([
    'agent',
    'agent',
    'echo 3 >> a.ts',
    'subagent',
  ])
  expect(await hunksAt(changes[3].ref)).toEqual(['@@ -0,0 +1,1 @@\n+four'])
})

test.each(agentIds)('every edit that %s itself recorded has a diff', async (agent) => {
  const { home, run } = testBaton()
  installSamples(home, agent)
  const shown = []
  for (const { id: session } of await run('sessions', {})) {
    for (const { path } of (await run('changes', { session })).files) {
      for (const { ref, command } of (await run('changes', { session, path })).changes)
        if (!command) shown.push(await run('diffs', { session, at: ref, path }))
    }
  }
  expect(shown.length).toBeGreaterThan(1)
  const isDiff = ({ kind, movedTo, hunks }) => kind === 'deleted' || movedTo || /^@@.*\n(?:.*\n)*[-+]/.test(hunks)
  expect(shown.filter((diffs) => diffs.length !== 1 || !diffs.every(isDiff))).toEqual([])
})

test('a long session has the same diffs at its end as at its start', async () => {
  const { home, run } = testBaton()
  const script = claudeSession(home, { cwd: '/shop' }).prompt('Go.').edit('a.ts', 'first\n')
  script.command('cat log', { output: 'line\n'.repeat(1e6) }).edit('a.ts', 'last\n')
  const lastLineAt = async (at) => (await run('diffs', { session: script.id, at }))[0].hunks.split('\n').at(-1)
  expect(await lastLineAt('4')).toBe('+last')
  script.edit('a.ts', 'later\n')
  expect([await lastLineAt('5'), await lastLineAt('2'), await lastLineAt('4')]).toEqual(['+later', '+first', '+last'])
})
