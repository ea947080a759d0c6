import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { processStart } from '../system/processes.ts'
import { codexSession } from '../testing/codex-session.ts'
import { makeHome } from '../testing/home.ts'
import { testTeam } from '../testing/team.ts'
import { projectKey } from './claude-code/config.ts'
import { prompts } from './envelope.ts'
import { agents, enclosingAgents } from './index.ts'

const machineWith = (env = {}, platform = 'linux') => ({ env: { HOME: '/home/sam', ...env }, platform, now: Date.now })
const folders = (machine) => Object.values(agents).map((agent) => agent.configFolder(machine))
const moved = {
  CLAUDE_CONFIG_DIR: '/work/claude',
  CODEX_HOME: '/work/codex',
  GEMINI_CLI_HOME: '/work',
  XDG_DATA_HOME: '/data',
  COPILOT_HOME: '/work/copilot',
}

function throwawayHome() {
  const home = makeHome()
  onTestFinished(home.remove)
  return home
}

test("finds each agent's folder, wherever its variable puts it", () => {
  expect(folders(machineWith())).toEqual(
    ['.claude', '.codex', '.gemini', '.local/share/opencode', '.copilot'].map((name) => `/home/sam/${name}`),
  )
  expect(folders(machineWith(moved))).toEqual([
    '/work/claude',
    '/work/codex',
    '/work/.gemini',
    '/data/opencode',
    '/work/copilot',
  ])
  expect(folders(machineWith({ USERPROFILE: 'C:\\Users\\sam' }, 'win32'))[0]).toBe('C:\\Users\\sam\\.claude')
})

test.each(Object.values(agents))('$name is launched with the prompt last, and keeps model and folder', (agent) => {
  const request = { cwd: '/shop', prompt: prompts.takeOver, model: 'm1', session: 'abc' }
  const { argv, cwd, env } = agent.resume(machineWith(), request)
  expect([argv[0], argv[argv.indexOf('--model') + 1], cwd, env]).toEqual([agent.command, 'm1', '/shop', {}])
  expect(argv.at(-1)).toBe(['gemini-cli', 'opencode'].includes(agent.id) ? 'm1' : request.prompt)

  const configFolder = agent.configFolder(machineWith(moved))
  expect(agent.configFolder(machineWith(agent.resume(machineWith(moved), request).env))).toBe(configFolder)
  expect(agent.configFolder(machineWith({ [agent.configVariable]: moved[agent.configVariable] }))).toBe(configFolder)
})

test.each(Object.values(agents))('$name takes nothing from a transcript for a flag', (agent) => {
  const { argv } = agent.resume(machineWith(), { cwd: '/shop', session: '--yolo', model: '--yolo' })
  expect(argv.slice(0, argv.includes('--') ? argv.indexOf('--') : undefined)).not.toContain('--yolo')
  expect(agent.resume(machineWith(), { cwd: '/shop', session: 'abc', model: 'see @id_rsa' }).argv.join()).not.toContain(
    'id_rsa',
  )
})

test('Gemini CLI is never resumed with a prompt, which would delete the session', () => {
  const { argv } = agents['gemini-cli'].resume(machineWith(), { cwd: '/shop', session: 'abc', prompt: 'Go on' })
  expect(argv).toEqual(['gemini', '--resume', 'abc'])
})

test("knows an agent's shell", () => {
  expect(enclosingAgents(machineWith())).toEqual([])
  expect(enclosingAgents(machineWith({ CLAUDECODE: '1', CLAUDE_CODE_SESSION_ID: 'a', OPENCODE: '1' }))).toEqual([
    { agent: 'claude-code', session: 'a' },
    { agent: 'opencode' },
  ])
})

test("computes Claude Code's project key", () => {
  expect(projectKey('/home/sam/my_app.v2/😀')).toBe('-home-sam-my-app-v2---')
  expect(projectKey('C:\\Users\\sam')).toBe('C--Users-sam')
  const long = (end) => projectKey(`/${'a'.repeat(210)}/${end}`)
  expect(long('b')).toMatch(/^-a{199}-[0-9a-z]+$/)
  expect(long('b')).not.toBe(long('c'))
})

test('worktrees and links share the memory of the main checkout', () => {
  const home = throwawayHome()
  const shop = home.repository()
  home.git(shop, 'worktree', 'add', '-q', '../side')
  symlinkSync(shop, join(home.folder, 'link'))
  for (const name of ['shop', 'side', 'link']) {
    expect(agents['claude-code'].memoryFile(home.machine, join(home.folder, name))).toBe(
      join(home.folder, '.claude', 'projects', projectKey(shop), 'memory', 'MEMORY.md'),
    )
  }
})

test('a Claude Code session is present while its own process lives', () => {
  const home = throwawayHome()
  const register = (name, record) =>
    home.write(join(home.folder, '.claude/sessions', `${name}.json`), JSON.stringify(record))
  const start = processStart(home.machine, process.pid)
  const alive = { pid: process.pid, procStart: start, startedAt: Date.now() }
  const reused = { pid: process.pid, procStart: '1', startedAt: 1 }
  register(1, { ...alive, sessionId: 'resumed', status: 'busy' })
  register(2, { ...reused, sessionId: 'resumed', status: 'idle' })
  register(3, { ...reused, sessionId: 'killed', status: 'busy', entrypoint: 'sdk-cli' })
  home.write(join(home.folder, '.claude/sessions/4.json'), '{"pid":')

  expect(agents['claude-code'].presences(home.machine).sort((a, b) => a.session.localeCompare(b.session))).toEqual([
    { session: 'killed', liveness: 'killed', headless: true },
    { session: 'resumed', liveness: 'busy', headless: false, pid: process.pid },
  ])
})

test('an agent with only a reader and a launch line is read, checkpointed and relieved', async () => {
  const whole = agents.codex
  agents.codex = { ...whole, files: undefined, hooks: undefined, installer: undefined }
  onTestFinished(() => {
    agents.codex = whole
  })
  const { run, relieve, joinSession, home, cwd } = testTeam()
  const session = codexSession(home, { cwd }).prompt('Price the okapi.').reply('Done.')
  const { id } = await run('checkpoint', { session: session.id })
  expect((await run('checkpoints show', { checkpoint: id })).lastInstruction).toBe('Price the okapi.')
  expect((await run('setup', { agent: ['codex'], dryRun: true })).changes).toEqual([])
  expect(JSON.stringify(await run('doctor'))).not.toContain('TypeError')
  expect((await relieve(session.id, { agent: 'claude-code' })).packet).toContain('Price the okapi.')
  await expect(relieve((await joinSession()).id, { agent: 'codex' })).rejects.toThrow(
    'cannot write a session for Codex',
  )
})
