import { existsSync } from 'node:fs'
import { prompts } from '../agents/envelope.ts'
import { findHookObstacle } from '../agents/hook-obstacle.ts'
import { agents } from '../agents/index.ts'
import { inProfile, listProfiles, profileLabel } from '../agents/profiles.ts'
import { isRunning, silentMs } from '../catalog/liveness.ts'
import type { GitState, SessionRecord } from '../record/record.ts'
import type { Machine } from '../system/machine.ts'
import { count } from '../system/text.ts'
import { locateFolder } from '../system/worktree.ts'
import type { Instance } from '../team/instances.ts'
import type { InstanceStatus } from '../team/leases.ts'
import type { Candidate } from './candidates.ts'
import type { Successor } from './successor.ts'
import type { Warning } from './warning.ts'

/** For agents that do not report whether they are in a turn, the transcript is used. */
export function isWorking({ liveness, lastSignAt }: InstanceStatus, { ending }: SessionRecord, now: number): boolean {
  if (liveness === 'busy') return true
  return (
    ending.kind === 'mid-turn' && (isRunning({ liveness }) || (liveness === 'unknown' && now - lastSignAt < silentMs))
  )
}

export interface Situation {
  machine: Machine
  instance: Instance
  record: SessionRecord
  git: GitState
  successor: Successor
  working: boolean
  fenceable: boolean
  unfenced: string | undefined
  /** The profile that the successor runs in. */
  candidate: Candidate | undefined
  /** Whether the successor is there already, and no hook has reported from it. */
  unreachable: boolean
  /** Arriving targets that another instance holds here. */
  contested: { target: string; holder: string }[]
}

const restartsTurn = (machine: Machine, { agent }: Instance, session: string): boolean =>
  listProfiles(machine).some(
    (one) => one.agent === agent && agents[agent].restartsTurn?.(inProfile(machine, one), session),
  )

function* aboutPredecessor({
  machine,
  instance,
  successor,
  working,
  fenceable,
  unfenced,
  record,
}: Situation): Generator<Warning> {
  if (successor.route === 'resume') return
  if (working)
    yield { code: 'working', message: `${instance.id} is still working. What it does next will not be in the packet.` }
  else if (restartsTurn(machine, instance, record.id)) {
    const then = fenceable ? 'Baton refuses its edits then.' : 'Nothing stops its edits until you run `baton setup`.'
    const message = `${instance.id} was cut off, and ${agents[instance.agent].name} will go on with its turn by itself when it next starts. ${then}`
    yield { code: 'restarts', message }
  }
  if (unfenced) yield { code: 'unfenced', message: unfenced }
  if (record.skippedLines > 0) {
    yield { code: 'skipped', message: `${count(record.skippedLines, 'line')} of its transcript could not be read.` }
  }
}

export function submitsPrompt(
  machine: Machine,
  { agent, profile, cwd }: Pick<Successor, 'agent' | 'profile' | 'cwd'>,
): boolean {
  const { argv } = agents[agent].resume(inProfile(machine, profile), { cwd, session: '', prompt: prompts.takeOver })
  return argv.includes(prompts.takeOver)
}

function* checkSuccessor({
  machine,
  instance,
  successor,
  record,
  git,
  unreachable,
  candidate,
}: Situation): Generator<Warning> {
  const { name, command } = agents[successor.agent]
  if (unreachable) {
    const message = `No hook of Baton's will give ${successor.id} the packet. You will get a line to type in its terminal.`
    yield { code: 'unreachable', message }
  }
  if (!successor.isOpen && !successor.command && successor.route !== 'resume' && !submitsPrompt(machine, successor)) {
    const message = `${name} opens with the packet in it, and waits until you type something, such as "Go on".`
    yield { code: 'keypress', message, remark: true }
  }
  if (candidate?.limit) {
    yield {
      code: 'same-limit',
      message: `${candidate.label} reached a usage limit, which may stop this successor too.`,
    }
  }
  if (successor.route === 'new' && !successor.command && candidate?.installed === false) {
    yield { code: 'not-installed', message: `${name} does not seem to be installed: Baton cannot find \`${command}\`.` }
  }
  if (!existsSync(successor.cwd)) {
    yield { code: 'no-folder', message: `${successor.cwd} no longer exists. Choose another folder.` }
  } else if (locateFolder(machine, successor.cwd).worktree !== instance.worktree) {
    const message = `The successor works in ${successor.cwd}. Uncommitted work stays in ${instance.worktree}.`
    yield { code: 'other-folder', message }
  } else if (record.branch && git.branch && record.branch !== git.branch && record.branch !== 'HEAD') {
    const message = `The session worked on the branch ${record.branch}, and its folder is now on ${git.branch}.`
    yield { code: 'other-branch', message }
  }
}

export function findWarnings(situation: Situation): Warning[] {
  const contested = situation.contested.map(({ target, holder }) => ({
    code: 'contested',
    message: `${target} is claimed here by ${holder}, who keeps it.`,
  }))
  return [...aboutPredecessor(situation), ...checkSuccessor(situation), ...contested]
}

/**
 * Warns if the predecessor has hooks and the successor's agent does not, since the person expects claims to be
 * enforced.
 */
export async function findSetupWarnings(machine: Machine, { profile, cwd }: Successor): Promise<Warning[]> {
  const obstacle = await findHookObstacle(machine, profile, cwd)
  const message = `Claims will not block ${profileLabel(machine, profile)}. ${obstacle?.message}`
  return obstacle ? [{ code: 'no-hooks', message }] : []
}
