import { splitTurns } from './turns.ts'

const isModel = ({ role, type = '' }) => role === 'assistant' || /^reasoning$|_call$/.test(type)
const partsOf = ({ content }) => content ?? []

// Codex's default models have one tool, which runs JavaScript that calls the others.
const exec = (tool, input) => ({ name: 'exec', input: `text(await tools.${tool}(${JSON.stringify(input)}))` })

function addFilePatch({ file, content }) {
  const lines = content.replace(/\n$/, '').split('\n')
  return ['*** Begin Patch', `*** Add File: ${file}`, ...lines.map((line) => `+${line}`), '*** End Patch'].join('\n')
}

export const responses = {
  agent: 'codex',
  route: /\/responses$/,
  read(body) {
    const turns = splitTurns(body.input, isModel, partsOf)
    return { ...turns, sideReply: turns.prompt.includes('single-line task title') ? '{"title":"A task"}' : undefined }
  },
  tool: ({ run, write, mcp }) =>
    (run && exec('exec_command', { cmd: run, login: false, yield_time_ms: 30_000 })) ??
    (write && exec('apply_patch', addFilePatch(write))) ??
    (mcp && exec(`mcp__baton__${mcp.tool}`, mcp.input ?? {})),
  limit: (until) => ({
    headers: {
      'x-codex-primary-used-percent': '100',
      'x-codex-primary-window-minutes': '300',
      'x-codex-primary-reset-at': String(until),
    },
    error: { error: { type: 'usage_limit_reached', resets_at: until } },
  }),
  *stream({ id, text, call, tokens }) {
    const output = []
    if (text) {
      const phase = call ? 'commentary' : 'final_answer'
      output.push({
        type: 'message',
        id: `msg_${id}`,
        role: 'assistant',
        phase,
        content: [{ type: 'output_text', text }],
      })
    }
    if (call) {
      const shape =
        typeof call.input === 'string'
          ? { type: 'custom_tool_call', input: call.input }
          : { type: 'function_call', arguments: JSON.stringify(call.input) }
      output.push({
        ...shape,
        id: `fc_${id}`,
        call_id: call.id,
        name: call.name,
        namespace: call.namespace,
        status: 'completed',
      })
    }
    yield { type: 'response.created', response: { id: `resp_${id}` } }
    for (const [output_index, item] of output.entries()) yield { type: 'response.output_item.done', output_index, item }
    const usage = { input_tokens: tokens, output_tokens: 20, total_tokens: tokens + 20 }
    yield { type: 'response.completed', response: { id: `resp_${id}`, status: 'completed', output, usage } }
  },
}

const offers = (body, name) => body.tools?.some((tool) => tool.function?.name === name)

const chat = {
  route: /\/chat\/completions$/,
  read: (body) => ({
    ...splitTurns(body.messages, isModel, partsOf),
    sideReply: body.tools?.length ? undefined : 'A task',
  }),
  limit: () => ({ error: { error: { type: 'insufficient_quota', message: 'You exceeded your current quota.' } } }),
  *stream({ id, text, call, tokens, model }) {
    const chunk = (delta, finish_reason = null) => ({ id, model, choices: [{ index: 0, delta, finish_reason }] })
    yield chunk({ role: 'assistant', content: text ?? '' })
    if (call) {
      const named = { name: call.name, arguments: JSON.stringify(call.input) }
      yield chunk({ tool_calls: [{ index: 0, id: call.id, type: 'function', function: named }] })
    }
    const usage = { prompt_tokens: tokens, completion_tokens: 20, total_tokens: tokens + 20 }
    yield { ...chunk({}, call ? 'tool_calls' : 'stop'), usage }
    yield '[DONE]'
  },
}

/** Three programs speak this API, and are told apart by their tools. */
export const chats = [
  {
    ...chat,
    agent: 'copilot-cli',
    fits: (body) => offers(body, 'create'),
    tool: ({ run, write, mcp }) =>
      (run && { name: 'bash', input: { command: run, description: 'Run a command' } }) ??
      (write && { name: 'create', input: { path: write.file, file_text: write.content } }) ??
      (mcp && { name: `baton-${mcp.tool}`, input: mcp.input ?? {} }),
  },
  {
    ...chat,
    agent: 'opencode',
    fits: (body) => offers(body, 'shell'),
    tool: ({ run, write, mcp }) =>
      (run && { name: 'shell', input: { command: run } }) ??
      (write && { name: 'write', input: { path: write.file, content: write.content } }) ??
      (mcp && {
        name: 'execute',
        input: { code: `return await tools.baton.${mcp.tool}(${JSON.stringify(mcp.input ?? {})})` },
      }),
  },
  {
    ...chat,
    agent: 'opencode',
    tool: ({ run, write, mcp }) =>
      (run && { name: 'bash', input: { command: run, description: 'Run a command' } }) ??
      (write && { name: 'write', input: { filePath: write.file, content: write.content } }) ??
      (mcp && { name: `baton_${mcp.tool}`, input: mcp.input ?? {} }),
  },
]
