import { existsSync } from 'node:fs'
import { prompts } from '../../agents/envelope.ts'
import { readSideFile } from '../../agents/folders.ts'
import { agents } from '../../agents/index.ts'
import { inProfile, listProfiles, profileNamed } from '../../agents/profiles.ts'
import { shimCommand } from '../../agents/shim.ts'
import { isRunning, silentMs } from '../../catalog/liveness.ts'
import type { GitState } from '../../record/record.ts'
import type { Store } from '../../store/store.ts'
import type { Machine } from '../../system/machine.ts'
import { count } from '../../system/text.ts'
import { locateFolder } from '../../system/worktree.ts'
import type { Instance } from '../../team/instances.ts'
import type { InstanceStatus } from '../../team/leases.ts'
import { findKnownSession } from '../../team/sessions.ts'
import type { Brief } from '../../views/brief.ts'
import type { Candidate } from '../successor/candidates.ts'
import type { Successor } from '../successor/successor.ts'
import type { Warning } from '../warning.ts'

/** Only a hook that has reported shows that hooks run in a session: Codex skips those it does not trust. */
export function hasHooks(store: Store, { session }: Pick<Instance, 'session'>): boolean {
  return session !== null && Boolean(findKnownSession(store, session)?.configFolder)
}

/** For agents that do not report whether they are in a turn, the transcript is used. */
export function isWorking({ liveness, lastSignAt }: InstanceStatus, { ending }: Brief, now: number): boolean {
  if (liveness === 'busy') return true
  return (
    ending.kind === 'mid-turn' && (isRunning({ liveness }) || (liveness === 'unknown' && now - lastSignAt < silentMs))
  )
}

export interface Situation {
  machine: Machine
  instance: Instance
  status: InstanceStatus
  brief: Brief
  git: GitState
  successor: Successor
  working: boolean
  fenceable: boolean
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
  status,
  successor,
  working,
  fenceable,
  brief,
}: Situation): Generator<Warning> {
  if (successor.route === 'resume') return
  if (working)
    yield { code: 'working', message: `${instance.id} is still working. What it does next will not be in the packet.` }
  else if (restartsTurn(machine, instance, brief.id)) {
    const then = fenceable
      ? 'The fence stops its edit tools then.'
      : 'Nothing stops its edits until you run `baton setup`.'
    const message = `${instance.id} was cut off, and ${agents[instance.agent].name} will go on with its turn by itself when it next starts. ${then}`
    yield { code: 'restarts', message }
  }
  if (!fenceable && !['killed', 'stopped'].includes(status.liveness)) {
    yield {
      code: 'unfenced',
      message: `${instance.id} cannot be fenced, since no hook of Baton's has reported from it. Stop it yourself.`,
    }
  }
  if (brief.skippedLines > 0) {
    yield { code: 'skipped', message: `${count(brief.skippedLines, 'line')} of its transcript could not be read.` }
  }
}

function submitsPrompt(machine: Machine, { agent, profile, cwd }: Successor): boolean {
  const { argv } = agents[agent].resume(inProfile(machine, profile), { cwd, session: '', prompt: prompts.takeOver })
  return argv.includes(prompts.takeOver)
}

function* checkSuccessor({
  machine,
  instance,
  successor,
  brief,
  git,
  unreachable,
  candidate,
}: Situation): Generator<Warning> {
  const { name, command } = agents[successor.agent]
  if (unreachable) {
    const message = `No hook of Baton's will give ${successor.id} the packet. You will get a line to type in its terminal.`
    yield { code: 'unreachable', message }
  }
  if (!successor.isOpen && successor.route !== 'resume' && !submitsPrompt(machine, successor)) {
    const message = `${name} opens with the packet in it, and waits until you type something, such as "Go on".`
    yield { code: 'keypress', message }
  }
  if (candidate?.limit) {
    yield {
      code: 'same-limit',
      message: `${candidate.label} reached a usage limit, which may stop this successor too.`,
    }
  }
  if (successor.route === 'new' && candidate?.installed === false) {
    yield { code: 'not-installed', message: `${name} does not seem to be installed: Baton cannot find \`${command}\`.` }
  }
  if (!existsSync(successor.cwd)) {
    yield { code: 'no-folder', message: `${successor.cwd} no longer exists. Choose another folder.` }
  } else if (locateFolder(machine, successor.cwd).worktree !== instance.worktree) {
    const message = `The successor works in ${successor.cwd}. Uncommitted work stays in ${instance.worktree}.`
    yield { code: 'other-folder', message }
  } else if (brief.branch && git.branch && brief.branch !== git.branch && brief.branch !== 'HEAD') {
    const message = `The session worked on the branch ${brief.branch}, and its folder is now on ${git.branch}.`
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
export async function findSetupWarnings(machine: Machine, { agent, profile, label }: Candidate): Promise<Warning[]> {
  const there = inProfile(machine, profileNamed(machine, profile))
  const command = shimCommand(machine, 'hook', agent)
  const { hooks } = (await agents[agent].hooks()).wiring(there, command, { ...command, variables: [] })
  if (readSideFile(hooks.file).includes(agent)) return []
  return [{ code: 'no-hooks', message: `Claims will not block ${label} until you run \`baton setup\`.` }]
}
