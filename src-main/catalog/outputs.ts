import type { AgentId } from '../agents/agent.ts'
import { agents } from '../agents/index.ts'
import { readLine } from '../agents/lines.ts'
import type { ReadOutput } from '../record/commands.ts'

/** Reads the outputs that were left in a transcript's file. One that is no longer there stays unknown. */
export async function outputsOf(agent: AgentId): Promise<(file: string) => ReadOutput> {
  const { outputIn } = await agents[agent].reader()
  return (file) =>
    ({ id = '', outputAt }) =>
      outputAt && readLine(file, outputAt).flatMap((record) => outputIn?.(record, id) ?? [])[0]
}
