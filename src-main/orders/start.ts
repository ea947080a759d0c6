import { existsSync } from 'node:fs'
import type { Baton } from '../catalog/baton.ts'
import { buildPasteAdvice, formatLaunchLine, type Launched, launchSuccessor } from '../relief/launch.ts'
import { continueAfterReset } from '../relief/resets.ts'
import { readSettings } from '../store/settings.ts'
import { codeOf, messageOf, Refusal } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { openTerminal } from '../system/terminal.ts'
import { day, minute } from '../system/time.ts'
import { getInstance } from '../team/instances.ts'
import { packetFile } from '../team/packet-files.ts'
import { getRelief } from '../team/reliefs.ts'
import { getOrder, listOrders, type Order } from './orders.ts'
import { findSessionOf } from './session.ts'
import { listStepsOf, type NewStep, recordStep, type Step, setProgress } from './steps.ts'

const beginMs = 2 * minute

/** Those that say where a terminal can open, which may differ from where the order was given. */
const terminalVariable = /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|TMUX.*|PATH|SHELL)$/i

/**
 * A hook has its agent's environment: that session's id, and whatever its profile's settings add, such as a key. A
 * successor must get neither, so only variables that the person had too are passed on.
 */
function withoutAgent(machine: Machine, { variables }: Order): Machine {
  const kept = Object.entries(machine.env).filter(([name]) => variables.includes(name) || terminalVariable.test(name))
  return { ...machine, env: Object.fromEntries(kept) }
}

/** Moves a handover on, and records why, as one change. */
function advance(
  { store }: Baton,
  step: Step,
  progress: Step['progress'],
  news?: Pick<NewStep, 'event' | 'text'>,
): void {
  const { order, relief, instance } = step
  store.write(() => {
    setProgress(store, step, progress)
    if (news) recordStep(store, { order, relief, instance, about: 'start', ...news })
  })
}

async function prepare(baton: Baton, step: Step): Promise<Pick<Launched, 'line' | 'paste'>> {
  const relief = getRelief(baton.store, step.relief)
  if (relief.predecessor === step.instance) return continueAfterReset(baton, relief.id, false)
  // A session that is written already may be open by now, so it is not written again.
  if (!relief.launch) return launchSuccessor(baton, relief.id, false)
  return { line: formatLaunchLine(baton.machine, relief.launch), paste: await buildPasteAdvice(baton.store, relief) }
}

/** A kill may come between opening the terminal and recording that. The script runs once, however often it is opened. */
async function open(baton: Baton, step: Step, inHook: boolean): Promise<void> {
  const { store, machine } = baton
  const { instance } = step
  const scriptFile = `${packetFile(machine, step.relief, 'launch')}-${step.id}`
  const once = `${scriptFile}.started`
  if (existsSync(once)) return advance(baton, step, 'opened', { event: 'started', text: `${instance} was started.` })
  if (!listOrders(store).some(({ id }) => id === step.order)) throw new Refusal('no-order', 'The order has ended.')
  const { line, paste } = await prepare(baton, step)
  if (!line) {
    const text = `${instance} is open in its terminal. ${paste ?? 'It gets the packet with its next prompt.'}`
    return advance(baton, step, null, { event: 'started', text })
  }
  const there = inHook ? withoutAgent(machine, getOrder(store, step.order)) : machine
  const result = await openTerminal(there, { line, title: instance, scriptFile, once }, readSettings(store).terminal)
  if (!result.opened) throw new Refusal('no-terminal', result.reason)
  const text = `${instance} was started in ${result.terminal}.`
  if (paste) advance(baton, step, 'late', { event: 'late', text: `${text} ${paste}` })
  else advance(baton, step, 'opened', { event: 'started', text })
}

/** An agent at a dialog, or at its prompt, runs too. It has begun once its record goes on after the packet. */
function hasBegun(baton: Baton, { instance, relief, at }: Step): boolean {
  const session = findSessionOf(baton, getInstance(baton.store, instance))
  return (session?.lastRecordAt ?? 0) > (getRelief(baton.store, relief).launchedAt ?? at)
}

/** Opens a handover's terminal if that is due, and reports whether its agent begins. */
export async function followHandover(baton: Baton, step: Step, inHook: boolean): Promise<void> {
  const { store, machine } = baton
  const { instance, relief } = step
  if (getInstance(store, instance).state === 'replaced') return advance(baton, step, null)
  if (step.progress === 'due') {
    return open(baton, step, inHook).catch((error) => {
      if (codeOf(error)?.startsWith('SQLITE')) throw error
      const command = getRelief(store, relief).predecessor === instance ? 'continue' : 'launch'
      const text = `${instance} could not be started. ${messageOf(error).replace(/\.?$/, '.')} \`baton relief ${command} ${relief}\` starts it.`
      advance(baton, step, 'late', { event: 'failed', text })
    })
  }
  if (hasBegun(baton, step)) return advance(baton, step, null, { event: 'began', text: `${instance} has begun.` })
  const openedAt = listStepsOf(store, relief).find(({ event }) => event === 'started')?.at ?? step.at
  if (machine.now() - openedAt > 7 * day) return advance(baton, step, null)
  if (step.progress === 'opened' && machine.now() - openedAt >= beginMs) {
    const text = `${instance} has not begun after two minutes. Its terminal may be asking for a sign-in, or whether to trust the folder.`
    advance(baton, step, 'late', { event: 'late', text })
  }
}
