import { splitTurns } from './turns.ts'

function whole({ id, text, call, tokens }) {
  const parts = [
    ...(text ? [{ text }] : []),
    ...(call
      ? [{ functionCall: { id: call.id, name: call.name, args: call.input }, thoughtSignature: 'bW9jaw==' }]
      : []),
  ]
  return {
    responseId: id,
    candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: tokens, candidatesTokenCount: 20, totalTokenCount: tokens + 20 },
  }
}

export const gemini = {
  agent: 'gemini-cli',
  route: /:(streamG|g)enerateContent$/,
  read: (body) => ({
    ...splitTurns(
      body.contents,
      ({ role }) => role === 'model',
      ({ parts }) => parts,
    ),
    sideReply: body.tools?.length ? undefined : '{}',
  }),
  tool: ({ run, write, mcp }) =>
    (run && { name: 'run_shell_command', input: { command: run } }) ??
    (write && { name: 'write_file', input: { file_path: write.file, content: write.content } }) ??
    (mcp && { name: `mcp_baton_${mcp.tool}`, input: mcp.input ?? {} }),
  limit: () => ({ error: { error: { code: 429, status: 'RESOURCE_EXHAUSTED', message: 'Daily quota exhausted.' } } }),
  whole,
  stream: (reply) => [whole(reply)],
}
