import type { Agent, AgentId } from '../agents/agent.ts'
import type { HookEvent } from '../agents/hooks.ts'
import { agents } from '../agents/index.ts'
import { decodeText } from '../system/encoding.ts'
import { messageOf } from '../system/errors.ts'
import { type Machine, thisMachine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import { answerHook } from './answer.ts'
import { startMaintenance } from './background.ts'
import { readInput, writeOutput } from './stdio.ts'

const occasions: Record<HookEvent['kind'], string> = {
  start: "at a session's start",
  prompt: 'at a prompt',
  edit: 'before an edit',
  waiting: 'at a question',
  tool: 'after a tool',
  stop: "at a turn's end",
  compact: 'before compaction',
  end: "at a session's end",
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    // The parser's own message would quote the payload.
    throw new Error('its payload is not JSON')
  }
}

async function serve(machine: Machine, agent: Agent | undefined): Promise<void> {
  const input = decodeText(readInput())
  const hooks = await agent?.hooks?.()
  if (!agent || !hooks) throw new Error('Baton has no hooks for an agent of that name')
  const payload = parse(input)
  if (Object.values(agents).some((other) => other.borrowsHook?.(machine, agent.id, payload))) return
  const status = hooks.readStatusLine?.(payload)
  if (status) return (await import('../agents/status-readings.ts')).writeStatusReading(machine, ...status)
  const event = hooks.read(payload, machine)
  if (!event) return
  const source = `${agent.name} hook ${occasions[event.kind]}`
  try {
    let faults: string | undefined
    // Maintenance is started even if the database failed, because it is what restores the database.
    const reply = await answerHook(machine, agent, hooks, event).finally(async () => {
      faults = await startMaintenance(machine, event)
    })
    writeOutput(hooks.reply(event, { notice: faults, ...reply }))
    clearProblem(machine, source)
  } catch (error) {
    recordProblem(machine, source, `${agent.name} went on without Baton ${occasions[event.kind]}: ${messageOf(error)}`)
  }
}

/** Answers the payload on stdin. Whatever goes wrong, the agent goes on and `doctor` shows why. */
export async function runHook(name: string): Promise<void> {
  const machine = thisMachine()
  const agent = Object.hasOwn(agents, name) ? agents[name as AgentId] : undefined
  try {
    await serve(machine, agent)
  } catch (error) {
    const who = agent?.name ?? name
    recordProblem(machine, `${who} hook`, `${who} went on without Baton: ${messageOf(error)}.`)
  }
}
