import { rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { HookEvent } from '../agents/hooks.ts'
import { spawnDetached } from '../system/detach.ts'
import { makePrivateFolder } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { recordProblem } from '../system/problems.ts'
import { programFile } from '../system/programs.ts'

/** How often maintenance runs during a long turn. */
const turnIntervalMs = 2 * 60_000

/**
 * Whether this event calls for maintenance. A file's modification time records the last run, so most tool calls need no
 * process and no database.
 */
function findDueWork(machine: Machine, { kind, session }: HookEvent): string | undefined {
  const stamp = join(dataFolder(machine), 'turns', encodeURIComponent(`${session.id}.maintained`))
  if (kind === 'stop' || kind === 'end' || kind === 'compact') {
    rmSync(stamp, { force: true })
    return kind
  }
  if (kind === 'waiting') return 'turn'
  if (kind !== 'tool') return undefined
  const lastRunAt = statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0
  if (Math.abs(machine.now() - lastRunAt) < turnIntervalMs) return undefined
  makePrivateFolder(dirname(stamp))
  writeFileSync(stamp, '\n', { mode: 0o600 })
  return 'turn'
}

/** Reading the transcript, raising a relief and taking a checkpoint are slow, so they happen after the hook has ended. */
export function spawnMaintenance(machine: Machine, event: HookEvent): void {
  const occasion = findDueWork(machine, event)
  if (!occasion) return
  spawnDetached(machine, programFile('cli'), ['maintain', '--on', occasion, '--', event.session.id], (why) =>
    recordProblem(machine, 'maintain', `A hook could not start \`baton maintain\`: ${why}`),
  )
}
