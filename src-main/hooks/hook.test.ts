import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { describe, expect, onTestFinished, test } from 'vitest'
import { hooks as claudeHooks } from '../agents/claude-code/hooks.ts'
import { shimFile } from '../agents/shim.ts'
import { storeFile } from '../store/store.ts'
import { listProblems } from '../system/problems.ts'
import { programFile } from '../system/programs.ts'
import { testBaton } from '../testing/baton.ts'
import { claudeSession } from '../testing/claude-session.ts'

const silent = { code: 0, stdout: '', stderr: '' }

/** `coder` holds src/**. Hooks come from another session, unless their payload says otherwise. */
async function start() {
  const { home, baton, run } = testBaton()
  const cwd = home.repository('shop', { 'src/cart.js': '', 'docs/a.md': '' })
  const holder = claudeSession(home, { cwd }).prompt('Add a cart')
  const { instance } = await run('join', { member: 'coder', session: holder.id })
  await home.json(['claim', 'src/**', '--as', instance], { cwd })
  await baton.close()
  const raw = (input, agent = 'claude-code') =>
    home.start([process.execPath, programFile('hook'), agent], { input }).done
  const payload = (fields) => JSON.stringify({ session_id: 'other', transcript_path: null, cwd, ...fields })
  const editing = (file_path, more?) =>
    payload({ hook_event_name: 'PreToolUse', tool_name: 'Edit', tool_input: { file_path }, ...more })
  return { home, run, cwd, holder, instance, raw, payload, editing }
}

function said({ code, stdout }) {
  expect(code).toBe(0)
  const output = stdout ? JSON.parse(stdout).hookSpecificOutput : undefined
  return output?.permissionDecisionReason ?? output?.additionalContext
}

test('each payload recorded from Claude Code is understood', () => {
  const lines = readFileSync(join(import.meta.dirname, 'fixtures/claude-code.jsonl'), 'utf8')
    .trim()
    .split('\n')
  expect(lines.map((line) => claudeHooks.read(JSON.parse(line))?.kind ?? '-').join(' ')).toBe(
    'edit - start start end stop stop compact - prompt tool',
  )
})

describe('before an edit', () => {
  test('a claim is enforced when no file may grow, as on a full disk', async () => {
    const { home, instance, editing } = await start()
    const limited = ['sh', '-c', 'ulimit -f 0 && exec "$@"', 'sh', process.execPath, programFile('hook'), 'claude-code']
    expect(said(await home.start(limited, { input: editing('src/cart.js') }).done)).toContain(instance)
    expect(said(await home.start(limited, { input: editing('docs/a.md') }).done)).toBeUndefined()
  })

  test('a claimed file is denied however it is spelled, and to all but its holder', async () => {
    const { cwd, holder, instance, raw, editing } = await start()
    symlinkSync(join(cwd, 'src'), join(cwd, 'link'))
    symlinkSync(join(cwd, 'src/later.js'), join(cwd, 'dangling'))
    for (const path of [
      join(cwd, 'src/cart.js'),
      'src/new/file.js',
      'docs/../src/cart.js',
      'link/cart.js',
      'dangling',
    ]) {
      expect(said(await raw(editing(path))), path).toContain(instance)
    }
    const notebook = { tool_name: 'NotebookEdit', tool_input: { notebook_path: 'src/a.ipynb' } }
    expect(said(await raw(editing('', notebook)))).toContain(instance)
    expect(await raw(editing('docs/a.md'))).toEqual(silent)
    expect(await raw(editing('src/cart.js', { tool_name: 'Read' }))).toEqual(silent)
    expect(await raw(editing('src/cart.js', { session_id: holder.id, agent_id: 'a1' }))).toEqual(silent)
  })

  test('every file of a Codex patch counts, and no line of its content', async () => {
    const { instance, raw, payload } = await start()
    const patch = (lines) => {
      const command = `*** Begin Patch\n*** Add File: docs/b.md\n+b\n${lines}\n*** End Patch`
      return raw(payload({ hook_event_name: 'PreToolUse', tool_name: 'apply_patch', tool_input: { command } }), 'codex')
    }
    for (const lines of [
      '*** Delete File: src/cart.js',
      '  *** Update File: src/cart.js \r\n@@\r\n+x',
      '*** Update File: docs/a.md\n*** Move to: src/a.md\n@@\n+x',
    ]) {
      expect(said(await patch(lines)), lines).toContain(instance)
    }
    expect(await patch('+*** Delete File: src/cart.js')).toEqual(silent)
  })

  test('`baton hook` answers the same, also to a large payload with a BOM', async () => {
    const { home, instance, editing } = await start()
    const input = `\ufeff${editing('src/cart.js', { padding: 'é'.repeat(2e6) })}\r\n`
    expect(said(await home.cli(['hook', 'claude-code'], { input }))).toContain(instance)
  })
})

test('only a whole prompt of the form `/baton TARGET` hands the work over', async () => {
  const { home, cwd, raw, payload } = await start()
  const { id } = claudeSession(home, { cwd }).prompt('Add tax').reply('Added.')
  const send = async (prompt) =>
    (await raw(payload({ hook_event_name: 'UserPromptSubmit', session_id: id, prompt }))).stdout
  for (const quoting of ['Try /baton fresh', '/baton fresh\nand go on', '`/baton fresh`', '/baton'])
    expect(await send(quoting)).toBe('')
  expect(JSON.parse(await send('/baton nowhere'))).toMatchObject({
    decision: 'block',
    reason: expect.stringContaining('Name one of'),
  })
  expect(await home.json(['relief', 'list'])).toEqual([])
  expect(JSON.parse(await send('/baton fresh')).reason).toMatch(
    /^Baton: Type \/resume [\w-]{36} .* To undo: baton relief undo/,
  )
})

describe('the other agents', () => {
  const patch = '*** Begin Patch\n*** Delete File: src/cart.js\n*** End Patch'
  const shared = (hook_event_name) => (cwd, tool_name, tool_input) => ({
    session_id: 'other',
    cwd,
    hook_event_name,
    tool_name,
    tool_input,
  })
  const payloads = {
    'gemini-cli': shared('BeforeTool'),
    opencode: shared('PreToolUse'),
    'copilot-cli': (cwd, toolName, toolArgs) => ({ sessionId: 'other', cwd, toolName, toolArgs }),
  }

  test.each([
    ['gemini-cli', 'replace', { file_path: 'src/cart.js' }],
    ['opencode', 'edit', { filePath: 'src/cart.js' }],
    ['opencode', 'edit', { path: 'src/cart.js' }],
    ['opencode', 'apply_patch', { patchText: patch }],
    ['opencode', 'patch', { patchText: patch }],
    ['copilot-cli', 'edit', { path: 'src/cart.js' }],
    ['copilot-cli', 'edit', '{"path":"src/cart.js"}'],
    ['copilot-cli', 'apply_patch', patch],
  ])('%s is denied a claimed file through %s with %j, and no other', async (agent, tool, input) => {
    const { home, cwd, instance, raw } = await start()
    const claimed = JSON.stringify(payloads[agent](cwd, tool, input))
    expect(await raw(claimed, agent)).toMatchObject({ code: 0, stdout: expect.stringContaining(instance) })
    expect(await raw(claimed.replace('src/cart.js', 'docs/a.md'), agent)).toEqual(silent)
    expect(listProblems(home.machine)).toEqual([])
  })

  test('Copilot CLI, which runs no hook after a compaction, gets its packet again with the next prompt', async () => {
    const { home, cwd, instance, raw } = await start()
    const { id } = await home.json(['relief', 'request', instance])
    const { launch } = await home.json(['relief', 'approve', id, '--agent', 'copilot-cli', '--yes', '--no-launch'])
    const sessionId = /--resume=(\S+)/.exec(launch.argv.join(' '))[1]
    const send = async (fields) => (await raw(JSON.stringify({ sessionId, cwd, ...fields }), 'copilot-cli')).stdout
    expect([await send({ prompt: launch.argv.at(-1) }), await send({ trigger: 'auto' })]).toEqual(['', ''])
    expect(await send({ prompt: 'Go on' })).toContain('<baton-packet')
    expect(await send({ prompt: 'Go on' })).toBe('')
  })

  test('Gemini CLI, which takes a prompt before its start hook ends, gets its packet with the first prompt', async () => {
    const { home, instance, raw, payload } = await start()
    const { id } = await home.json(['relief', 'request', instance])
    const { launch } = await home.json(['relief', 'approve', id, '--agent', 'gemini-cli', '--yes', '--no-launch'])
    const send = async (fields) => said(await raw(payload({ ...fields, session_id: launch.argv[2] }), 'gemini-cli'))
    await send({ hook_event_name: 'BeforeAgent', prompt: 'Go on' })
    // A compression makes the packet due again.
    await send({ hook_event_name: 'PreCompress', trigger: 'manual' })
    const prompt = { hook_event_name: 'BeforeAgent', prompt: 'Go on' }
    expect(await send({ hook_event_name: 'SessionStart', source: 'resume' })).toBeUndefined()
    expect(await send(prompt)).toContain("Baton's packet tool")
    expect(await send(prompt)).toBeUndefined()
  })

  test("Copilot CLI's hook, whose failure would deny the edit, passes even once Baton is removed", async () => {
    const { home, run } = await start()
    await run('setup', { agent: ['copilot-cli'], yes: true })
    const { hooks } = JSON.parse(readFileSync(join(home.folder, '.copilot/hooks/baton.json'), 'utf8'))
    const ending = () => home.start(['bash', '-c', hooks.preToolUse[0].bash], { input: 'nonsense' }).done
    expect(await ending()).toEqual(silent)
    writeFileSync(shimFile(home.machine), '#!/bin/sh\nkill -SEGV $$\n')
    expect(await ending()).toMatchObject({ code: 0, stdout: '' })
    rmSync(shimFile(home.machine))
    expect(await ending()).toMatchObject({ code: 0, stdout: '' })
  })

  test("Claude Code's hook is silent when Copilot CLI runs it, but not in a Claude Code that Copilot CLI started", async () => {
    const { home, instance, editing } = await start()
    const inside = (input) => home.cli(['hook', 'claude-code'], { input, env: { COPILOT_CLI: '1' } })
    const borrowed = { timestamp: '2026-12-25T19:24:51.873Z', tool_input: { path: 'src/cart.js' } }
    expect(await inside(editing('', borrowed))).toEqual(silent)
    expect(listProblems(home.machine)).toEqual([])
    expect(said(await inside(editing('src/cart.js')))).toContain(instance)
  })
})

test("a message reaches the session at its next prompt, once, and never a subagent's", async () => {
  const { home, holder, instance, raw, payload } = await start()
  await home.json(['send', instance, 'The API moved to v2'])
  const prompt = (more?) =>
    raw(payload({ hook_event_name: 'UserPromptSubmit', prompt: 'Go on', session_id: holder.id, ...more }))
  expect(await prompt({ agent_id: 'a1' })).toEqual(silent)
  expect(said(await prompt())).toContain('The API moved to v2')
  expect(await prompt()).toEqual(silent)
})

describe('the agent goes on, and doctor says why', () => {
  const faults = {
    'is missing': (file) => rmSync(file),
    'not a database': (file) => writeFileSync(file, 'nonsense '.repeat(1000)),
    'is locked'(file) {
      const database = new Database(file)
      database.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE')
      onTestFinished(() => void database.close())
    },
  }
  test.each(Object.keys(faults))('when the database %s', async (fault) => {
    const { home, raw, payload, editing } = await start()
    faults[fault](storeFile(home.machine))
    expect(await raw(editing('src/cart.js'))).toEqual(silent)
    expect(await raw(payload({ hook_event_name: 'SessionStart', source: 'startup' }))).toEqual(silent)
    expect(existsSync(storeFile(home.machine))).toBe(fault !== 'is missing')
    const { code, stdout } = await home.cli(['doctor'])
    expect(stdout).toMatch(new RegExp(`went on without Baton before an edit: .*${fault}`))
    expect(code).toBe(1)
    if (fault === 'is locked') expect(stdout.match(/^problem (?!.*went on without).*is locked/gm)).toHaveLength(1)
  })

  test.each([
    ['', 'not JSON'],
    ['null', 'no text at "hook_event_name"'],
    ['{"hook_event_name":"constructor"}', 'unknown event "constructor"'],
    ['{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"path":"a"}}', 'no text at "file_path"'],
  ])('on the payload %j', async (input, why) => {
    const { home, raw } = await start()
    expect(await raw(input)).toEqual(silent)
    expect((await home.cli(['doctor'])).stdout).toContain(why)
  })

  test('until the same hook works again', async () => {
    const { home, raw, editing } = await start()
    const database = new Database(storeFile(home.machine))
    database.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE')
    await raw(editing('docs/a.md'))
    database.close()
    expect(listProblems(home.machine)).toHaveLength(1)
    await raw(editing('docs/a.md'))
    expect(listProblems(home.machine)).toEqual([])
  })
})
