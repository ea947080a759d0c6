import { randomUUID } from 'node:crypto'
import { appendFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { Stage } from '../desktop/demo/stage.ts'

/** Writes a Codex rollout into a test home, record by record, in the shapes of Codex 0.177. Every method chains. */
export function codexSession(home, { cwd, id = timeOrderedId(home), model = 'gpt-5.5', meta = {}, written = '' }) {
  const started = new Date(home.machine.now()).toISOString()
  const folder = join(
    home.env.CODEX_HOME ?? join(home.folder, '.codex'),
    'sessions',
    ...started.slice(0, 10).split('-'),
  )
  const file =
    written || home.write(join(folder, `rollout-${started.slice(0, 19).replaceAll(':', '-')}-${id}.jsonl`), '')
  let ordinal = meta.history_base?.end_ordinal_exclusive ?? 0
  let totalTokens = 0

  function record(type, payload) {
    const timestamp = new Date(home.machine.now()).toISOString()
    appendFileSync(file, `${JSON.stringify({ timestamp, ordinal: ordinal++, type, payload })}\n`)
    return session
  }
  const event = (type, fields = {}) => record('event_msg', { type, ...fields })
  const item = (type, fields) => event('item_completed', { item: { type, id: randomUUID(), ...fields } })
  const call = (name, args, call_id = randomUUID()) =>
    record('response_item', { type: 'function_call', name, arguments: JSON.stringify(args), call_id })

  const session = {
    id,
    file,
    record,
    event,
    item,
    call,
    prompt(text) {
      event('task_started')
      record('turn_context', { cwd, model })
      record('response_item', { type: 'message', role: 'user', content: [{ type: 'input_text', text }] })
      return item('UserMessage', { content: [{ type: 'text', text }] })
    },
    edit: (path) => item('FileChange', { status: 'completed', changes: { [resolve(cwd, path)]: { type: 'update' } } }),
    command: (command, { failed = false, output = '' } = {}) =>
      item('CommandExecution', {
        command: ['/bin/bash', '-lc', command],
        status: failed ? 'failed' : 'completed',
        exit_code: Number(failed),
        aggregated_output: output,
      }),
    /** Takes `[{text, status}]`. */
    todos: (todos) => call('update_plan', { plan: todos.map(({ text, status }) => ({ step: text, status })) }),
    /** Ends the turn. */
    reply(text, { contextTokens = 10_000 } = {}) {
      totalTokens += contextTokens
      item('AgentMessage', { content: [{ type: 'Text', text }], phase: 'final_answer' })
      const usage = {
        total_token_usage: { total_tokens: totalTokens },
        last_token_usage: { total_tokens: contextTokens },
      }
      event('token_count', { info: { ...usage, model_context_window: 258_400 } })
      return event('task_complete', { last_agent_message: text })
    },
    compact: () => record('compacted', { message: 'Summary', replacement_history: [] }),
    usageLimit(resetsAt = home.machine.now() + 3_600_000) {
      const primary = { used_percent: 100, window_minutes: 300, resets_at: Math.floor(resetsAt / 1000) }
      event('token_count', { info: null, rate_limits: { primary, secondary: null } })
      const error = { message: 'You’ve hit your usage limit.', codex_error_info: 'usage_limit_exceeded' }
      return event('task_complete', { error })
    },
  }
  const source = { originator: 'codex-tui', source: 'vscode', thread_source: 'user', history_mode: 'paginated' }
  return record('session_meta', {
    session_id: id,
    id,
    timestamp: started,
    cwd,
    ...source,
    git: { branch: 'main' },
    ...meta,
  })
}

function timeOrderedId(home) {
  const time = home.machine.now().toString(16).padStart(12, '0')
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`
}

export const trustCodexHooks = (home) => new Stage(home.machine).trustCodexHooks()
