import { existsSync } from 'node:fs'
import { storeFile } from '../../store/store.ts'
import { messageOf } from '../../system/errors.ts'
import type { Machine } from '../../system/machine.ts'
import { recordProblem } from '../../system/problems.ts'
import { getInstance } from '../../team/instances.ts'
import { listAwaitingSuccessor } from '../../team/reliefs.ts'
import { Stage } from './stage.ts'
import { tellStory } from './story.ts'

const startsAfterMs = 3000

/** Fills the demo's home, then stands in for each new Claude Code session that the person approves. */
export async function playDemo(machine: Machine): Promise<void> {
  const report = (error: unknown): void => recordProblem(machine, 'demo', `The demo is not whole: ${messageOf(error)}`)
  if (!existsSync(storeFile(machine))) await tellStory(machine).catch(report)
  const stage = new Stage(machine)
  const { store } = stage.baton

  async function standIn(): Promise<void> {
    for (const { id, route, successor, launchedAt } of listAwaitingSuccessor(store)) {
      const due = machine.now() > (launchedAt ?? 0) + startsAfterMs
      if (due && route === 'new' && getInstance(store, successor).session) (await stage.succeed(id)).mark('idle')
    }
  }
  const again = (): unknown => setTimeout(() => standIn().catch(report).finally(again), 1000)
  again()
}
