import { splitTurns } from './turns.ts'

function whole({ id, text, call, tokens, model }) {
  return {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [...(text ? [{ type: 'text', text }] : []), ...(call ? [{ type: 'tool_use', ...call }] : [])],
    stop_reason: call ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: tokens, cache_creation_input_tokens: 0, cache_read_input_tokens: 0, output_tokens: 20 },
  }
}

export const anthropic = {
  agent: 'claude-code',
  route: /\/v1\/messages$/,
  read: (body) => ({
    ...splitTurns(
      body.messages,
      ({ role }) => role === 'assistant',
      ({ content }) => content,
    ),
    sideReply: body.tools?.length ? undefined : 'OK.',
  }),
  tool: ({ run, write, mcp }) =>
    (run && { name: 'Bash', input: { command: run } }) ??
    (write && { name: 'Write', input: { file_path: write.file, content: write.content } }) ??
    (mcp && { name: `mcp__baton__${mcp.tool}`, input: mcp.input ?? {} }),
  limit: (until) => ({
    headers: { 'x-should-retry': 'false' },
    error: { type: 'error', error: { type: 'rate_limit_error', message: `Claude AI usage limit reached|${until}` } },
  }),
  whole,
  *stream(reply) {
    const { content, stop_reason, ...message } = whole(reply)
    yield { type: 'message_start', message: { ...message, content: [], stop_reason: null } }
    for (const [index, block] of content.entries()) {
      const [empty, delta] =
        block.type === 'text'
          ? [{ text: '' }, { type: 'text_delta', text: block.text }]
          : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }]
      yield { type: 'content_block_start', index, content_block: { ...block, ...empty } }
      yield { type: 'content_block_delta', index, delta }
      yield { type: 'content_block_stop', index }
    }
    yield { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: message.usage }
    yield { type: 'message_stop' }
  },
}
