import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'csv-parse/sync'
import { expect, test } from 'vitest'
import { handoffScene, request } from '../../testing/handoff.ts'

const logOf = (cwd) => parse(readFileSync(join(cwd, 'docs/handoffs/session-log.csv')), { columns: true })

test('the block says what it is, stands alone, and is not broken by fences inside it', async () => {
  const { session, handoff } = handoffScene()
  session.prompt('Never touch this:\n````js\n```\npay()\n````')
  const [open, first, ...rest] = (await handoff('export')).text.split('\n')
  expect([open, rest.pop()]).toEqual(['`````markdown', '`````'])
  expect(first).toMatch(/^This is a handoff from another session/)
  expect(rest.join('\n')).toMatch(new RegExp(`${request}[^]*Never touch this`))
})

test('an export into the project is previewed, and commits only its own files', async () => {
  const { home, cwd, commit, handoff } = handoffScene()
  await commit({ next: '=HYPERLINK("x")' })
  home.write(join(cwd, 'staged.txt'), 'mine\n')
  home.git(cwd, 'add', 'staged.txt')
  home.write(join(cwd, 'TEAM.md'), '# Team')
  const options = { project: true, scope: '../Cart: coupons', coordinationFile: 'TEAM.md', commit: true }
  await expect(handoff('export', options)).rejects.toThrow(/write docs\/handoffs\/[\d-]{10}-cart-coupons-handoff.md/)
  expect(existsSync(join(cwd, 'docs'))).toBe(false)

  const { files } = await handoff('export', { ...options, yes: true })
  expect(home.git(cwd, 'show', '--name-only', '--format=').split('\n')).toEqual(files.toSorted())
  expect(home.git(cwd, 'status', '--short')).toBe('A  staged.txt')
  expect(readFileSync(join(cwd, files[1]), 'utf8')).toContain(request)
  expect(readFileSync(join(cwd, 'TEAM.md'), 'utf8')).toMatch(/^# Team\n- .*-handoff\.md\n$/)
  expect(logOf(cwd)).toMatchObject([
    {
      branch: 'main',
      left: expect.stringMatching(/^'=HYPER/),
      total_tokens_est: 'n/a',
      handoff_doc: files[0],
      resume_prompt: files[1],
    },
  ])
})

test('concurrent writers lose no row, file or commit', async () => {
  const { home, cwd, session } = handoffScene()
  await Promise.all(
    Array.from({ length: 6 }, () => home.json(['handoff', 'export', session.id, '--project', '--commit', '--yes'])),
  )
  expect(new Set(logOf(cwd).map((row) => row.handoff_doc)).size).toBe(6)
  expect(readdirSync(join(cwd, 'docs/handoffs'))).toHaveLength(13)
  expect(home.git(cwd, 'status', '--short')).toBe('')
})

test('nothing is written outside the project, or beside a log that cannot take a row', async () => {
  const { home, cwd, handoff } = handoffScene()
  const write = (options?) => handoff('export', { project: true, yes: true, ...options })
  await expect(write({ coordinationFile: '../.gitconfig' })).rejects.toMatchObject({ code: 'outside-project' })
  const log = home.write(join(cwd, 'docs/handoffs/session-log.csv'), 'name,price\n')
  await expect(write()).rejects.toMatchObject({ code: 'unreadable-log' })
  expect(readdirSync(join(cwd, 'docs/handoffs'))).toEqual(['session-log.csv'])

  rmSync(log)
  symlinkSync(join(home.folder, 'not-there-yet'), log)
  await expect(write()).rejects.toMatchObject({ code: 'outside-project' })
})
