import { randomBytes } from 'node:crypto'
import { createServer } from 'node:http'
import { expect } from '@playwright/test'
import { anthropic } from './dialects/anthropic.ts'
import { gemini } from './dialects/gemini.ts'
import { chats, responses } from './dialects/openai.ts'

/** One reply of the model. Each dialect turns `run`, `write` and `mcp` into its agent's own tool. */
export interface Step {
  text?: string
  /** A shell command. */
  run?: string
  /** Creates a file with the agent's edit tool. */
  write?: { file: string; content: string }
  /** Calls a tool of Baton's MCP server. */
  mcp?: { tool: string; input?: object }
  /** Any other tool, by the agent's own name for it. */
  tool?: { name: string; namespace?: string; input: object | string }
  /** The context size to report. */
  tokens?: number
  /** Refuses the request as a usage limit that lifts at this time, in epoch seconds. */
  limitUntil?: number
  /** Refuses the request with status 400 and this message. */
  refusal?: string
  /** Holds the reply back until this settles. `new Promise(() => {})` keeps the agent busy for good. */
  until?: Promise<unknown>
}

const dialects = [anthropic, responses, ...chats, gemini]

function stringsOf(value): string[] {
  if (typeof value === 'string') return [value]
  return value && typeof value === 'object' ? Object.values(value).flatMap(stringsOf) : []
}

/** A scripted model on loopback that speaks the API of each agent. With no rule to follow it says "OK." */
export async function startModel() {
  const rules: { phrase: string; steps: Step[] }[] = []
  const afterCall = new Map<string, Step[]>()
  const byInput = new Map<string, Step[]>()
  /** Each request of an agent's conversation, less side requests such as titles. `text` is all that the model read. */
  const requests: { agent: string; text: string; fresh: string; body: unknown }[] = []

  function chooseSteps({ history, fresh, prompt }): Step[] {
    // A retried request gets the same reply.
    const key = JSON.stringify([history, fresh])
    const index = byInput.has(key) ? -1 : rules.findIndex(({ phrase }) => prompt.includes(phrase))
    const answered = stringsOf(fresh).find((id) => afterCall.has(id))
    const steps = index >= 0 ? rules.splice(index, 1)[0].steps : (byInput.get(key) ?? afterCall.get(answered) ?? [])
    if (steps[0]?.limitUntil || steps[0]?.refusal) byInput.set(key, steps)
    return steps
  }

  const server = createServer(async (request, response) => {
    const raw = Buffer.concat(await request.toArray().catch(() => [])).toString()
    const path = request.url.split('?')[0]
    const routed = request.method === 'POST' && raw ? dialects.filter(({ route }) => route.test(path)) : []
    if (routed.length === 0) return response.writeHead(404).end()
    const body = JSON.parse(raw)
    const dialect = routed.find(({ fits }) => fits?.(body) ?? true)
    const input = dialect.read(body)
    const [step = { text: input.sideReply ?? 'OK.' }, ...rest] = input.sideReply ? [] : chooseSteps(input)
    if (!input.sideReply) {
      const text = stringsOf([input.history, input.fresh]).join('\n')
      requests.push({ agent: dialect.agent, text, fresh: stringsOf(input.fresh).join('\n'), body })
    }
    await step.until
    if (step.refusal) {
      const error = { type: 'error', error: { type: 'invalid_request_error', message: step.refusal } }
      return response.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify(error))
    }
    if (step.limitUntil) {
      const { headers, error } = dialect.limit(step.limitUntil)
      return response.writeHead(429, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(error))
    }
    const id = randomBytes(12).toString('hex')
    const tool = step.tool ?? dialect.tool(step)
    const call = tool && { id: `toolu_${id}`, ...tool }
    if (call) afterCall.set(call.id, rest)
    const reply = { id, text: step.text, call, tokens: step.tokens ?? Math.ceil(raw.length / 4), model: body.model }
    if (body.stream === true || /stream/.test(path)) {
      response.writeHead(200, { 'content-type': 'text/event-stream' })
      for (const event of dialect.stream(reply)) {
        const data = typeof event === 'string' ? event : JSON.stringify(event)
        response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`)
      }
      response.end()
    } else {
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(dialect.whole(reply)))
    }
  })
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    /** Plays `steps`, once, to the next prompt that holds `phrase`. Each step but the last must call a tool. */
    on(phrase: string, ...steps: Step[]) {
      rules.push({ phrase, steps })
    },
    /** Waits for a request whose new input holds `phrase`, and gives all the text of that request's conversation. */
    async heard(phrase: string, { agent = undefined, since = 0, inVain = () => false } = {}): Promise<string> {
      const find = () =>
        requests.slice(since).findLast((r) => r.fresh.includes(phrase) && (agent ?? r.agent) === r.agent)
      const message = `The model never heard "${phrase}"`
      await expect.poll(() => Boolean(find()) || inVain(), { message, timeout: 120_000 }).toBe(true)
      if (!find()) throw new Error(message)
      return find().text
    },
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
}
