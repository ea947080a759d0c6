import { existsSync } from 'node:fs'
import type { Agent } from '../agents/agent.ts'
import { writeHookReport } from '../agents/hook-reports.ts'
import type { HookEvent, HookOutput, Hooks } from '../agents/hooks.ts'
import { currentProfile, rememberProfile } from '../agents/profiles.ts'
import { Store, storeFile, whileReading } from '../store/store.ts'
import { codeOf, messageOf } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { type ProcessId, processStart } from '../system/processes.ts'
import { checkEdit, checkWaking } from '../team/guard.ts'
import { findSessionInstance } from '../team/instances.ts'
import type { Cause } from '../team/relief-types.ts'
import { findOpenRequest } from '../team/reliefs.ts'
import { findKnownSession } from '../team/sessions.ts'
import { dropEditLogs, holdNotice, noteEdit, takeHeldNotice } from './overlaps.ts'

/** How long to wait for a lock. The edit hook only reads, so Baton's own writes never block it. */
const waitMs = { edit: 100, other: 800 }

/** Why the session may not make this edit, or wake after its limit. It only reads, so it answers on a full disk too. */
function findDenial(store: Store, event: HookEvent, pid: number | undefined): string | undefined {
  const { id } = event.session
  if (event.kind === 'edit') return whileReading(store, (readable) => checkEdit(readable, { id, pid }, event.files))
  const wakes = event.kind === 'prompt' && event.afterLimit
  return wakes ? whileReading(store, (readable) => checkWaking(readable, id)) : undefined
}

/** The line that offers a relief on the agent's own screen. */
function offerText(command: Hooks['command'], cause: Cause | undefined): string | undefined {
  const other = 'and the name of another profile or agent'
  const offers: Partial<Record<Cause, string>> = {
    'usage-limit': `to go on at once, type ${command} ${other}.`,
    allowance: `the allowance is nearly used. To move the work, type ${command} ${other}.`,
    context: `the context is nearly full. To go on in a fresh session, type ${command} fresh`,
    'copy-refused': `the vendor refused this copy. To go on with a packet, type ${command} fresh`,
  }
  const offer = command && cause && offers[cause]
  return offer && `Baton: ${offer}`
}

function findOpenCause(store: Store, session: string): Cause | undefined {
  const instance = findSessionInstance(store, session)
  const request = instance && findOpenRequest(store, instance.id)
  return (request?.snoozedUntil ?? 0) > store.machine.now() ? undefined : request?.cause
}

/** Outside Linux a process's start is slow to look up, so it is done once for a session. */
function processOf(store: Store, { kind, session }: HookEvent, pid: number | undefined): ProcessId | undefined {
  if (!pid) return undefined
  const known = kind === 'start' ? undefined : findKnownSession(store, session.id)
  const start = known?.pid === pid ? known.pidStart : processStart(store.machine, pid)
  return start ? { pid, start } : undefined
}

async function followTurn(
  store: Store,
  agent: Agent,
  hooks: Hooks,
  event: HookEvent,
  pid: number | undefined,
): Promise<HookOutput> {
  const { machine } = store
  const { contextLimit, handlePrompt, handleCompaction, handleSessionEnd, handleSessionStart } = await import(
    '../relief/turns.ts'
  )
  const profile = rememberProfile(machine, currentProfile(machine, agent.id))
  const hookSession = {
    ...event.session,
    agent: agent.id,
    configFolder: profile.folder,
    process: processOf(store, event, pid),
    escapesContext: hooks.escapesContext,
  }
  if (event.kind === 'prompt') return handlePrompt(store, hookSession, event.prompt)
  if (event.kind !== 'start') {
    if (event.kind === 'compact') handleCompaction(store, hookSession)
    else handleSessionEnd(store, hookSession)
    return {}
  }
  const { buildWaitingNotice } = await import('../sync/receiving/waiting.ts')
  const waiting = event.source === 'compact' ? undefined : buildWaitingNotice(store, hookSession.cwd)
  const { context, notice } = handleSessionStart(store, hookSession, event.source, hooks.promptsBeforeStartEnds)
  const withWaiting = (text: string | undefined): string | undefined =>
    [text, waiting].filter(Boolean).join('\n\n') || undefined
  const longer = withWaiting(context)
  return { notice: withWaiting(notice), context: (longer?.length ?? 0) <= contextLimit ? longer : context }
}

/** Answers a hook's event from the team's state. */
export async function answerHook(machine: Machine, agent: Agent, hooks: Hooks, event: HookEvent): Promise<HookOutput> {
  const pid = hooks.pidOf?.(machine, event)
  if (event.kind !== 'edit') writeHookReport(machine, agent.id, event, pid)
  if (event.kind === 'end') dropEditLogs(machine, event.session.id)
  if (event.kind === 'tool' && hooks.takesContextAfterEdit)
    return { context: takeHeldNotice(machine, event.session.id) }
  if (['tool', 'stop', 'waiting'].includes(event.kind) || (event.kind === 'compact' && !hooks.silentAfterCompaction))
    return {}
  // A pid identifies a terminal only for agents whose process runs one session at a time.
  const terminal = agent.clearsInPlace ? pid : undefined
  const file = storeFile(machine)
  // A hook must not create an empty database, which would hide that every claim was lost.
  if (!existsSync(file)) throw new Error(`the database ${file} is missing.`)
  const store = new Store(machine, event.kind === 'edit' ? waitMs.edit : waitMs.other)
  try {
    const target = hooks.command && event.kind === 'prompt' && /^[/$]baton +(\S+)$/.exec(event.prompt.trim())?.[1]
    const denial = target
      ? await (await import('./command.ts')).answerCommand(machine, agent, event, target)
      : findDenial(store, event, terminal)
    // No turn follows a prompt that was refused.
    if (denial && event.kind === 'prompt') writeHookReport(machine, agent.id, { ...event, kind: 'stop' }, pid)
    if (denial) return { denial: `Baton: ${denial}` }
    if (event.kind === 'edit') {
      const context = await noteEdit(store, agent.id, event.session, event.files)
      if (!context || !hooks.takesContextAfterEdit) return { context }
      holdNotice(machine, event.session.id, context)
      return {}
    }
    const reply = await followTurn(store, agent, hooks, event, terminal)
    if (event.kind === 'start') {
      const { recordProcessSettings } = await import('../relief/session-settings.ts')
      await recordProcessSettings(store, { ...event.session, agent: agent.id }, pid)
    }
    return event.kind === 'prompt'
      ? { ...reply, notice: offerText(hooks.command, findOpenCause(store, event.session.id)) }
      : reply
  } catch (error) {
    if (!codeOf(error)?.startsWith('SQLITE')) throw error
    const { inPlainWords } = await import('../system/files.ts')
    throw new Error(`${file}: ${messageOf(inPlainWords(machine, error))}`)
  } finally {
    store.close()
  }
}
