// Writes generated turns as the agents other than Claude Code store them. `stores[agent](home)` gives `start()`, which
// begins a session, and `finish()`. A session's `add(turn)` appends one turn, and gives its size in bytes.
import { randomUUID } from 'node:crypto'
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'better-sqlite3'

const cwd = '/home/dev/projects/shop'
let time = Date.UTC(2026, 10, 1)

function tick() {
  time += 1000
  return time
}

const timestamp = () => new Date(tick()).toISOString()

function append(file, records) {
  const lines = Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(''))
  appendFileSync(file, lines)
  return lines.length
}

function codex(home) {
  function start() {
    const id = `${tick().toString(16).padStart(12, '0').replace(/^.{8}/, '$&-')}-7${randomUUID().slice(15)}`
    const file = home.write(join(home.folder, `.codex/sessions/2026/11/01/rollout-2026-11-01T00-00-00-${id}.jsonl`), '')
    let ordinal = 0
    const record = (type, payload) => ({ timestamp: timestamp(), ordinal: ordinal++, type, payload })
    const item = (fields) => record('event_msg', { type: 'item_completed', item: fields })
    const say = (text) => (text ? [item({ type: 'AgentMessage', content: [{ type: 'Text', text }] })] : [])
    const counted = () =>
      record('event_msg', {
        type: 'token_count',
        info: {
          total_token_usage: { total_tokens: ordinal * 9000 },
          last_token_usage: { total_tokens: 90_000 },
          model_context_window: 258_400,
        },
        rate_limits: { primary: { used_percent: 20, window_minutes: 300, resets_at: 1_800_000_000 } },
      })
    const called = ({ id: call_id, said, command, path, text }) => [
      ...say(said),
      record(
        'response_item',
        command
          ? { type: 'function_call', name: 'exec_command', arguments: JSON.stringify({ cmd: command }), call_id }
          : {
              type: 'custom_tool_call',
              name: 'apply_patch',
              input: `*** Begin Patch\n*** Update File: ${path}\n${text}`,
              call_id,
            },
      ),
      command
        ? item({
            type: 'CommandExecution',
            id: call_id,
            command: ['bash', '-lc', command],
            exit_code: Number(command === 'npm test'),
            aggregated_output: text,
          })
        : item({ type: 'FileChange', id: call_id, status: 'completed', changes: { [path]: { unified_diff: text } } }),
      record('response_item', {
        type: 'function_call_output',
        call_id,
        output: `Process exited with code 0\nOutput:\n${text}`,
      }),
      counted(),
    ]
    append(file, [record('session_meta', { id, cwd, source: 'cli', thread_source: 'user' })])
    const add = ({ prompt, calls, reply }) =>
      append(file, [
        record('event_msg', { type: 'task_started' }),
        item({ type: 'UserMessage', content: [{ type: 'text', text: prompt }] }),
        ...calls.flatMap(called),
        ...say(reply),
        record('event_msg', { type: 'task_complete' }),
      ])
    return { id, add }
  }
  return { start, finish() {} }
}

function gemini(home) {
  const project = join(home.folder, '.gemini/tmp/shop')
  home.write(join(project, '.project_root'), cwd)
  const typed = []
  function start() {
    const id = randomUUID()
    const file = home.write(join(project, `chats/session-2026-11-01T00-00-${id.slice(0, 8)}.jsonl`), '')
    const message = (fields) => [
      { id: randomUUID(), timestamp: timestamp(), ...fields },
      { $set: { lastUpdated: timestamp() } },
    ]
    const reply = (content, more) =>
      message({ type: 'gemini', content, model: 'gemini-2.5-pro', tokens: { input: 90_000, total: 90_100 }, ...more })
    const called = ({ id: call, said, command, path, text }) => {
      const tool = command
        ? { name: 'run_shell_command', args: { command } }
        : { name: 'write_file', args: { file_path: path } }
      const result = [{ functionResponse: { response: { output: `Output: ${text}` } } }]
      return reply(said, { toolCalls: [{ id: call, ...tool, status: 'success', result }] })
    }
    append(file, [{ sessionId: id, projectHash: '', kind: 'main' }])
    function add(turn) {
      typed.push({ sessionId: id, type: 'user', message: turn.prompt, timestamp: timestamp() })
      return append(file, [
        ...message({ type: 'user', content: [{ text: turn.prompt }] }),
        ...turn.calls.flatMap(called),
        ...reply(turn.reply),
      ])
    }
    return { id, add }
  }
  return { start, finish: () => home.write(join(project, 'logs.json'), JSON.stringify(typed, null, 2)) }
}

function opencode(home) {
  const folder = join(home.folder, '.local/share/opencode')
  mkdirSync(folder, { recursive: true })
  const recorded = readFileSync(
    new URL('../../src-main/agents/opencode/fixtures/opencode.sql', import.meta.url),
    'utf8',
  )
  const database = new Database(join(folder, 'opencode.db'))
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA foreign_keys = OFF; ${recorded.match(/^CREATE .*/gm).join('\n')}`)
  const insert = {
    session:
      database.prepare(`INSERT INTO session (id, project_id, slug, directory, title, version, time_created, time_updated)
      VALUES (@id, 'shop', 'shop', @cwd, 'Shop', '1.19.5', @time, @time)`),
    message: database.prepare('INSERT INTO message VALUES (@id, @session, @time, @time, @data)'),
    part: database.prepare('INSERT INTO part VALUES (@id, @message, @session, @time, @time, @data)'),
  }
  function row(table, fields, value) {
    if (!database.inTransaction) database.exec('BEGIN')
    const [id, data] = [`${table.slice(0, 3)}_${++time}`, JSON.stringify(value) ?? '']
    insert[table].run({ ...fields, id, time, data })
    return { id, bytes: data.length }
  }
  function start() {
    const session = row('session', { cwd }).id
    function message(info, parts) {
      const { id, bytes } = row('message', { session }, { ...info, time: { created: time, completed: time } })
      return parts.reduce((sum, part) => sum + row('part', { session, message: id }, part).bytes, bytes)
    }
    const reply = (finish, text, ...parts) =>
      message({ role: 'assistant', finish, tokens: { total: 90_000 } }, [{ type: 'text', text }, ...parts])
    const called = ({ said, command, path: filePath, text }) => {
      const state = { status: 'completed', input: { command, filePath }, output: text, metadata: { exit: 0 } }
      return reply('tool-calls', said, { type: 'tool', tool: command ? 'bash' : 'edit', state })
    }
    const add = (turn) =>
      message({ role: 'user' }, [{ type: 'text', text: turn.prompt }]) +
      turn.calls.reduce((sum, call) => sum + called(call), 0) +
      reply('stop', turn.reply)
    return { id: session, add }
  }
  return { start, finish: () => database.exec('COMMIT') }
}

function copilot(home) {
  function start() {
    const id = randomUUID()
    const file = home.write(join(home.folder, `.copilot/session-state/${id}/events.jsonl`), '')
    const event = (type, data) => ({ type, data, id: randomUUID(), timestamp: timestamp() })
    const called = ({ id: toolCallId, said, command, path, text }) => {
      const [name, input] = command ? ['bash', { command }] : ['edit', { path }]
      return [
        event('assistant.message', {
          content: said,
          model: 'm1',
          toolRequests: [{ toolCallId, name, arguments: input }],
        }),
        event('tool.execution_start', { toolCallId, toolName: name, arguments: input }),
        event('tool.execution_complete', {
          toolCallId,
          success: true,
          result: { content: text, detailedContent: text },
        }),
      ]
    }
    append(file, [event('session.start', { sessionId: id, producer: 'copilot-agent', context: { cwd } })])
    const add = ({ prompt, calls, reply }) =>
      append(file, [
        event('user.message', { content: prompt }),
        ...calls.flatMap(called),
        event('assistant.message', { content: reply, model: 'm1', toolRequests: [] }),
        event('assistant.turn_end', {}),
      ])
    return { id, add }
  }
  return { start, finish() {} }
}

export const stores = { codex, 'gemini-cli': gemini, opencode, 'copilot-cli': copilot }
