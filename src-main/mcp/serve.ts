import { once } from 'node:events'
import { Server } from '@modelcontextprotocol/sdk/server/index.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import {
  type CallToolRequest,
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import manifest from '../../package.json' with { type: 'json' }
import { asRecord } from '../agents/values.ts'
import { operations, perform } from '../api/operations.ts'
import { openBaton } from '../catalog/baton.ts'
import { messageOf, Refusal, UsageError } from '../system/errors.ts'
import { type Machine, thisMachine } from '../system/machine.ts'
import { type ProcessId, processAncestors } from '../system/processes.ts'
import { identifyMcpCaller } from './caller.ts'

const instructions =
  'Baton coordinates the coding agents in this project and hands work to a successor. Claim files or a task before ' +
  'you work on them, keep notes that a successor would need, and acknowledge messages. Only a person approves a relief.'

const offered = [...operations].flatMap(([name, operation]) =>
  operation.tool && operation.who === 'anyone' ? [{ name, tool: operation.tool, operation }] : [],
)

function listTools(): Tool[] {
  return offered.map(({ tool, operation }) => ({
    name: tool,
    description: operation.summary,
    inputSchema: z.toJSONSchema(operation.input, { io: 'input' }) as Tool['inputSchema'],
    // Without these, Codex asks the person before every call.
    annotations: {
      readOnlyHint: operation.effect === 'reads',
      destructiveHint: operation.effect === 'overwrites',
      openWorldHint: false,
    },
  }))
}

async function callTool(
  machine: Machine,
  ancestors: ProcessId[],
  { name: tool, arguments: { _meta: added, ...input } = {}, _meta }: CallToolRequest['params'],
  signal: AbortSignal,
): Promise<CallToolResult> {
  // Opened for each call: a server lives for days, and the database may be restored or migrated meanwhile.
  const baton = openBaton(machine)
  try {
    const name = offered.find((offer) => offer.tool === tool)?.name
    if (!name) throw new UsageError(`There is no tool "${tool}".`)
    const { text, failed } = await perform(baton, name, input, {
      // A plugin can add to a call's arguments, but not to its `_meta`.
      caller: await identifyMcpCaller(machine, ancestors, { ...asRecord(added), ..._meta }),
      cwd: process.cwd(),
      signal,
      progress() {},
      confirm: (preview) => Promise.reject(new Refusal('unconfirmed', `${preview}\nNothing was changed.`)),
    })
    return { content: [{ type: 'text', text: text().toWellFormed() }], isError: failed }
  } catch (error) {
    return { content: [{ type: 'text', text: messageOf(error) }], isError: true }
  } finally {
    await baton.close()
  }
}

/** Serves every operation that has a `tool` name on stdio, until the client closes stdin. */
export async function serveMcp(): Promise<void> {
  const machine = thisMachine()
  const ancestors = processAncestors(machine)
  const server = new Server({ name: 'baton', version: manifest.version }, { capabilities: { tools: {} }, instructions })
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: listTools() }))
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    callTool(machine, ancestors, params, signal),
  )
  await server.connect(new StdioServerTransport())
  await once(process.stdin, 'end')
}
