import { existsSync } from 'node:fs'
import type { Agent } from '../agents/agent.ts'
import type { HookEvent, Hooks, Reply } from '../agents/hooks.ts'
import { currentProfile, rememberProfile } from '../agents/profiles.ts'
import { Store, storeFile } from '../store/store.ts'
import { codeOf, messageOf } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { refusalOfEdit } from '../team/guard.ts'

/** How long to wait for a lock. An edit only reads, so no write of Baton's own ever holds it up. */
const waitMs = { edit: 100, other: 800 }

function checkEdit(store: Store, hooks: Hooks, id: string, files: string[]): Reply {
  const session = {
    id,
    // Outside Linux it is slow to name a process, so that waits until a claim is in the way.
    get process() {
      return hooks.processOf?.(store.machine)
    },
  }
  const refusal = refusalOfEdit(store, session, files)
  return { denial: refusal && `Baton: ${refusal}` }
}

async function followTurn(store: Store, agent: Agent, hooks: Hooks, event: HookEvent): Promise<Reply> {
  const { machine } = store
  const { contextLimit, promptSubmitted, sessionEnded, sessionStarted } = await import('../relief/turns.ts')
  const profile = rememberProfile(machine, currentProfile(machine, agent.id))
  const sighting = {
    ...event.session,
    agent: agent.id,
    configFolder: profile.folder,
    process: hooks.processOf?.(machine),
  }
  if (event.kind === 'prompt') return promptSubmitted(store, sighting, event.prompt)
  if (event.kind !== 'start') {
    sessionEnded(store, sighting)
    return {}
  }
  const { waitingNotice } = await import('../sync/waiting.ts')
  const waiting = event.source === 'compact' ? undefined : waitingNotice(store, sighting.cwd)
  const { context, notice } = sessionStarted(store, sighting, event.source)
  const withWaiting = (text: string | undefined): string | undefined =>
    [text, waiting].filter(Boolean).join('\n\n') || undefined
  const longer = withWaiting(context)
  return { notice: withWaiting(notice), context: (longer?.length ?? 0) <= contextLimit ? longer : context }
}

/** What the team's state has to say to an event. */
export async function answer(machine: Machine, agent: Agent, hooks: Hooks, event: HookEvent): Promise<Reply> {
  if (['tool', 'stop', 'compact'].includes(event.kind)) return {}
  const file = storeFile(machine)
  // A hook that made an empty one would hide the loss of every claim.
  if (!existsSync(file)) throw new Error(`the database ${file} is missing.`)
  const store = new Store(machine, event.kind === 'edit' ? waitMs.edit : waitMs.other)
  try {
    if (event.kind === 'edit') return checkEdit(store, hooks, event.session.id, event.files)
    return await followTurn(store, agent, hooks, event)
  } catch (error) {
    if (!codeOf(error)?.startsWith('SQLITE')) throw error
    const { inPlainWords } = await import('../system/files.ts')
    throw new Error(`${file}: ${messageOf(inPlainWords(machine, error))}`)
  } finally {
    store.close()
  }
}
