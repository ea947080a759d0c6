import { rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { HookEvent } from '../agents/hooks.ts'
import { spawnDetached } from '../system/detach.ts'
import { makePrivateFolder } from '../system/files.ts'
import { dataFolder, isContainer, type Machine } from '../system/machine.ts'
import { listProblems, recordProblem } from '../system/problems.ts'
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

/** Less than the time that the repository's hook is given. */
const sendingMs = 100_000

/**
 * Reading the transcript, raising a relief and taking a checkpoint are slow, so they happen after the hook has ended.
 * But a container may be paused as soon as a turn is over, and nobody runs `doctor` there. So its hook waits, and gives
 * whatever went wrong.
 */
export async function startMaintenance(machine: Machine, event: HookEvent): Promise<string | undefined> {
  const occasion = findDueWork(machine, event)
  if (!occasion) return undefined
  const child = spawnDetached(
    machine,
    programFile('cli'),
    ['maintain', '--on', occasion, '--', event.session.id],
    (why) => recordProblem(machine, 'maintain', `A hook could not start \`baton maintain\`: ${why}`),
  )
  if (!child || event.kind !== 'stop' || !isContainer(machine)) return undefined
  const failure = await new Promise<string | undefined>((resolve) => {
    const timer = setTimeout(resolve, sendingMs, 'This turn has not all been sent yet.')
    child.on('close', (code) => {
      clearTimeout(timer)
      resolve(code === 0 ? undefined : 'This turn was not sent. `baton sync status` says why.')
    })
  })
  const faults =
    failure ??
    listProblems(machine)
      .map(({ message }) => message)
      .join('\n')
  return faults ? `Baton: ${faults}` : undefined
}
