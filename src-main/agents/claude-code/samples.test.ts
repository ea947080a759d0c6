import { relative } from 'node:path'
import { describe, expect, test } from 'vitest'
import { testBaton } from '../../testing/baton.ts'
import { claudeSamples } from '../../testing/claude-session.ts'
import expected from './fixtures/expected.json' with { type: 'json' }

const outcomeOf = ({ failed }) => (failed === null ? 'unknown' : failed ? 'failed' : 'passed')
const commandsOf = (commands) =>
  commands.map((one) => ({ command: one.command, outcome: one.outcome ?? outcomeOf(one) }))

describe('a session recorded from Claude Code', () => {
  test.each(Object.entries(expected))('%s gives what was done in it', async (session, known) => {
    const { home, run } = testBaton()
    claudeSamples(home)
    const brief = await run('brief', { session })
    const texts = (kind) => brief.instructions.filter((one) => one.kind === kind).map(({ text }) => text)
    const inside = (files) => files.map((file) => relative(brief.cwd, file))

    expect(texts('prompt')).toEqual(known.instructions)
    expect(texts('feedback')).toEqual(known.toolFeedback ?? [])
    expect(texts('shell')).toEqual(known.shellLines ?? [])
    expect(brief.instructions.filter(({ kind }) => kind === 'answer').map((one) => [one.question, one.text])).toEqual(
      Object.entries(known.answers ?? {}),
    )
    expect(texts('plan')).toEqual(known.answers ? [expect.stringContaining('3. Handle expiry dates')] : [])
    expect(texts('goal')).toEqual([])
    expect(brief.filesChanged).toEqual(inside(known.filesChanged))
    expect(brief.memoryFiles).toEqual((known.agentStateFiles ?? []).filter((file) => file.includes('/memory/')))
    expect(commandsOf(brief.commands)).toEqual(commandsOf(known.commands))
    expect(brief.subagents.map((one) => [one.filesChanged, commandsOf(one.commands)])).toEqual(
      (known.subagents ?? []).map((one) => [inside(one.filesChanged), commandsOf(one.commands)]),
    )
    expect(brief.todos.filter(({ status }) => status !== 'completed').map(({ text }) => text)).toEqual(known.openTodos)
    expect(brief).toMatchObject({ title: known.title, compactions: known.compactions, skippedLines: 0 })
    if (known.contextTokens) expect(brief.contextTokens).toBe(known.contextTokens)
    expect(Buffer.byteLength(brief.text)).toBeLessThan(2000)
    for (const text of known.instructions) expect(brief.text).toContain(text.split('\n')[0])
  })

  test('is listed with how it ended', async () => {
    const { home, run } = testBaton()
    claudeSamples(home)
    const listed = (await run('sessions')).map(({ id, status, ending, headless }) => [
      id.slice(0, 4),
      status,
      ending.kind,
      headless,
    ])
    expect(listed.sort()).toEqual([
      ['1111', 'ended', 'answered', true],
      ['5bf1', 'ended', 'answered', false],
      ['5dab', 'ended', 'answered', false],
      ['7094', 'ended', 'answered', false],
      ['a802', 'killed', 'mid-turn', false],
      ['c29d', 'ended', 'answered', false],
      ['d41e', 'ended', 'interrupted', false],
      ['d97f', 'ended', 'usage-limit', false],
    ])
  })
})
