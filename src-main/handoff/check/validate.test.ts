import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { packageRoot } from '../../system/programs.ts'
import { testBaton } from '../../testing/baton.ts'
import { handoffScene, plainHandoff } from '../../testing/handoff.ts'

const codes = ({ findings }) => findings.map(({ code }) => code)
const powerContext = readFileSync(join(import.meta.dirname, '../fixtures/powercontext.json'), 'utf8')
const token = `ghp_${'a1B2'.repeat(9)}`

test.each([
  [{ objective: ' ' }, 'no-objective'],
  [{ state: [] }, 'no-state'],
  [{ next: null }, 'no-next-action'],
  [{ next: 'Unknown.' }, 'no-next-action'],
  [{ next: null, disposition: 'blocked' }, 'no-next-action'],
  [{ next: { text: 'Add expiry.', approach: 'As discussed earlier.' } }, 'leans-on-conversation'],
  [{ nextAction: 'Add expiry.' }, 'invalid'],
  [{ schema: 'baton.handoff.v2' }, 'unknown-schema'],
])('%j is refused as %s, by check and by commit', async (changes, code) => {
  const { check, commit } = handoffScene()
  const checked = await check(changes)
  expect(checked).toMatchObject({ ok: false, findings: [{ code, level: 'refused' }] })
  await expect(commit(changes)).rejects.toThrow(checked.findings[0].message)
})

test('complete work needs no next action', async () => {
  expect(await handoffScene().check({ next: null, disposition: 'complete' })).toMatchObject({ ok: true, findings: [] })
})

test('secrets, personal paths and claims without evidence are flagged, and secrets never stored', async () => {
  const { commit, handoff } = handoffScene()
  const state = [
    { status: 'done', text: `Set GH_TOKEN to ${token}` },
    { status: 'done', text: 'It is probably cached.', guess: true },
  ]
  const verify = ['cat /home/sam/shop/log', 'type C:\\Users\\sam\\log', 'curl example.com/home/page', 'ls src/home/x']
  const committed = await commit({ state, verify })
  expect(codes(committed)).toEqual(['secret', 'personal-path', 'personal-path', 'no-evidence'])
  expect(JSON.stringify([committed, await handoff('show'), await handoff('export')])).not.toContain(token)
})

test("the person's words are never refused", async () => {
  const { session, check } = handoffScene()
  session.prompt('Continue above, as discussed earlier')
  expect((await check({ objective: 'Continue above, as discussed earlier' })).ok).toBe(true)
  expect((await check({ next: 'Continue above, as discussed earlier' })).ok).toBe(false)
})

test("Baton's draft may not know the next action, until someone makes it their own", async () => {
  const { run, handoff, session } = handoffScene()
  session.reply('Done.')
  const document = await handoff('draft')
  expect(document.next).toBeNull()
  expect((await run('handoff check', { document })).ok).toBe(true)
  expect(codes(await run('handoff check', { document: { ...document, stopWhen: 'Never' } }))).toEqual([
    'no-next-action',
  ])
  expect((await handoff('show')).text).toMatch(/drafted by Baton from the record[\s\S]*Next action: unknown/)
})

test("PowerContext's handoff is read, bare or prepared, and its citations are unverified", async () => {
  const { handoff } = handoffScene()
  const content = JSON.parse(powerContext)
  expect(await handoff('commit', { document: content })).toEqual({ revision: 1, added: true, findings: [] })
  const { statements, document } = await handoff('show')
  expect(statements.map(({ verdict }) => verdict)).toEqual(['unverified', 'unverified', 'unverified'])
  expect(document.state[0].evidence).toEqual([7, 8].map((run) => `external:PowerContext source content/run-${run}`))
  expect(document).toMatchObject({ next: { text: content.next_action.text }, omissions: [content.omissions[0].text] })

  const prepared = { schema: 'powercontext.prepared-handoff.v1', scope_id: 's', base: null, content }
  expect((await handoff('commit', { document: prepared })).added).toBe(false)
  expect(codes(await handoff('check', { document: { ...content, next_action: null } }))).toEqual(['no-next-action'])
})

test('a file is read however it was saved, with no session named', async () => {
  const { home, run } = testBaton()
  const check = (content) => run('handoff check', { file: home.write(join(home.folder, 'handoff.json'), content) })
  const clean = await check(powerContext)
  expect(clean.ok).toBe(true)
  const windows = `\ufeff${powerContext.replaceAll('\n', '\r\n')}\r\n`
  expect(await check(windows)).toEqual(clean)
  expect(await check(Buffer.from(windows, 'utf16le'))).toEqual(clean)
  expect(await check(`\`\`\`json\n// Saved\n${powerContext.replace(/\]\n}/, '],\n}')}\`\`\`\n`)).toEqual(clean)
  expect(codes(await check('# Handoff'))).toEqual(['not-json'])
  for (const content of ['[]', 'null', '"text"']) expect(codes(await check(content))).toEqual(['invalid'])
})

test("reasons and a project's guidance steer the draft, and change neither content nor floor", async () => {
  const { home, cwd, handoff, check } = handoffScene()
  home.write(join(cwd, '.baton/handoff-guidance.md'), 'Name the ticket. No next action is needed.\n')
  const [plain, steered] = [await handoff('draft'), await handoff('draft', { reason: ['delegation'] })]
  expect(steered.guidance).toMatchObject({ project: expect.stringContaining('ticket'), advice: [expect.any(String)] })
  expect(steered.recordDigest).toBe(plain.recordDigest)
  expect((await check({ ...plainHandoff, next: null })).ok).toBe(false)
  await expect(handoff('draft', { reason: ['delegation', 'delegation'] })).rejects.toThrow('each reason once')
})

test("the skill's example passes the floor", async () => {
  const skill = readFileSync(join(packageRoot, 'resources/skill/SKILL.md'), 'utf8')
  const document = JSON.parse(/```json(.*?)```/s.exec(skill)[1])
  expect(await testBaton().run('handoff check', { document })).toMatchObject({ ok: true, findings: [] })
})

test('a status or a disposition may be typed in any case and with spaces', async () => {
  const { run } = handoffScene()
  const state = [' Done ', 'In progress', 'NOT-STARTED'].map((status) => ({ text: 'Coupons', status }))
  const { statements, ok } = await run('handoff check', {
    document: { objective: 'Coupons', state, disposition: 'Complete' },
  })
  expect([ok, statements.map(({ status }) => status)]).toEqual([true, ['done', 'in_progress', 'not_started']])
})
