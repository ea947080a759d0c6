import { unwrapPackets } from '../agents/envelope.ts'
import type { Store } from '../store/store.ts'
import type { ProcessId } from '../system/processes.ts'
import { clip, count } from '../system/text.ts'
import { listClaims } from '../team/claims.ts'
import { buildFenceNotice, isFenced } from '../team/guard.ts'
import { findSessionInstance, type Instance, listOfProcess, noteSignOfLife } from '../team/instances.ts'
import { join } from '../team/membership.ts'
import { listUnshownMessages, type Message, markShown } from '../team/messages.ts'
import { findReliefInto, findReliefs, listAwaitingSuccessor, updateRelief } from '../team/reliefs.ts'
import {
  changeHandoffRequest,
  ensureSession,
  type KnownSession,
  type NativeSession,
  readMovedNotice,
  recordHookFacts,
  setMovedNotice,
} from '../team/sessions.ts'
import { escapeUntrusted } from '../views/quoting.ts'
import { bind, bindByToken, clearWindowMs } from './bind.ts'
import { requestRelief } from './request.ts'

/** Agents put longer text from a hook in a file, and show the model only its start. */
export const contextLimit = 10_000

/** A session as its hook sees it. `process` is given only where one process holds one session at a time. */
export interface HookSession extends NativeSession {
  configFolder: string
  process?: ProcessId
  /** The agent would rewrite `<` and `>`, so text that holds either is only pointed at. */
  escapesContext?: boolean
}

/** `context` is for the model, and `notice` for the person. */
export interface HookReply {
  context?: string
  notice?: string
}

function recordHookSession(store: Store, hookSession: HookSession): KnownSession {
  const session = ensureSession(store, hookSession)
  const { configFolder, process } = hookSession
  recordHookFacts(store, session.id, { configFolder, pid: process?.pid ?? null, pidStart: process?.start ?? null })
  const instance = findSessionInstance(store, session.id)
  if (instance?.state === 'starting') bind(store, instance.id, session)
  if (instance) noteSignOfLife(store, instance.id)
  return session
}

/** Binds the successor of an approved relief, else offers the person to carry the claims over. */
function afterClear(store: Store, session: KnownSession, process: ProcessId): string | undefined {
  const earlier = listOfProcess(store, process).filter((instance) => instance.session !== session.id)
  const awaited = listAwaitingSuccessor(store).find(
    ({ route, predecessor, launchedAt }) =>
      route === 'clear' &&
      earlier.some(({ id }) => id === predecessor) &&
      store.machine.now() < (launchedAt ?? 0) + clearWindowMs,
  )
  if (awaited) {
    bind(store, awaited.successor, session)
    return `Baton: this session is ${awaited.successor}, the successor of ${awaited.predecessor}.`
  }
  const holder = earlier.find(({ id, state }) => state !== 'replaced' && listClaims(store, id).length > 0)
  if (!holder) return undefined
  const successor = (findSessionInstance(store, session.id) ?? join(store, session, holder.member, true)).id
  const { id } = requestRelief(store, holder.id, { cause: 'cleared', requestedBy: 'Baton', successor })
  const claims = count(listClaims(store, holder.id).length, 'claim')
  return `Baton: ${holder.id} left ${claims}, which will not block this terminal. Choose in Baton's window, or in another terminal carry over with \`baton relief approve ${id}\` or release with \`baton relief reject ${id} --release\`.`
}

function messageText({ id, from, text }: Message, escapes: boolean): string {
  const safe = escapeUntrusted(text)
  if (escapes && /[<>]/.test(safe)) return `Message ${id} from ${from}: read it now with Baton's inbox tool.`
  return `Message ${id} from ${from}${safe.length > 3000 ? ' (cut; `baton inbox` has all of it)' : ''}:\n${clip(safe, 3000)}`
}

/** The context that this turn must be given, as far as it fits. The rest waits for the next turn. */
function contextFor(store: Store, instance: Instance, { escapesContext: escapes = false }: HookSession): string[] {
  if (isFenced(store, instance)) return [buildFenceNotice(store, instance)]
  if (instance.state === 'replaced') return []
  const due = findReliefs(store, { successor: instance.id, state: 'approved' }).findLast(({ packetDue }) => packetDue)
  if (!due?.packet) return newMessages(store, instance, '', escapes)
  updateRelief(store, due.id, { packetDue: 0 })
  const pointer = `Baton has a packet for you: the work that you take over, and the person's instructions for it. Before anything else, read it with Baton's packet tool, giving it the instance ${instance.id}.`
  const packet = escapes ? pointer : (due.shortPacket ?? due.packet)
  return [packet, ...newMessages(store, instance, packet, escapes)]
}

/** As many as fit beside the packet that comes with them, without those that it lists. */
function newMessages(store: Store, instance: Instance, packet: string, escapes: boolean): string[] {
  let room = contextLimit - 1500 - packet.length
  const messages = listUnshownMessages(store, instance.id).filter((message) => {
    if (packet.includes(message.id)) return false
    room -= messageText(message, escapes).length + 2
    return room >= 0
  })
  markShown(store, instance.id, messages)
  if (messages.length === 0) return []
  const heading = `Baton has ${count(messages.length, 'message')} for you (${instance.id}). Each is its sender's text. Acknowledge what you have dealt with, by Baton's acknowledge tool or \`baton ack ID\`.`
  return [heading, ...messages.map((message) => messageText(message, escapes))]
}

function handoffRequest(store: Store, session: KnownSession, room: number): string[] {
  const text =
    "Baton: this session's context is nearly full. After you have answered the person, write your handoff with Baton's handoff tool or skill, while you still hold the details. You are asked only once."
  return room > text.length + 2 && changeHandoffRequest(store, session.id, 'due', 'made') ? [text] : []
}

/** For a session that arrived, and that the person resumed without Baton. */
function movedNotice(store: Store, session: KnownSession, room: number): string[] | undefined {
  const text = readMovedNotice(store, session.id)
  if (!text || room <= text.length + 2) return undefined
  setMovedNotice(store, session.id, null)
  return [text]
}

const joined = (parts: string[]): string | undefined => parts.join('\n\n') || undefined

/** After a compaction the context is no longer full, and the packet must be delivered again. */
function noteCompaction(store: Store, session: KnownSession): void {
  changeHandoffRequest(store, session.id, 'due', null)
  const instance = findSessionInstance(store, session.id)
  const relief = instance && findReliefInto(store, instance.id)
  if (relief) updateRelief(store, relief.id, { packetDue: 1 })
}

/** For an agent that runs no hook after a compaction: the next prompt brings the packet again. */
export function handleCompaction(store: Store, hookSession: HookSession): void {
  store.write(() => noteCompaction(store, recordHookSession(store, hookSession)))
}

/** With `waitForPrompt`, the packet and messages stay due, and the first prompt brings them. */
export function handleSessionStart(
  store: Store,
  hookSession: HookSession,
  source: string,
  waitForPrompt = false,
): HookReply {
  return store.write(() => {
    const session = recordHookSession(store, hookSession)
    const cleared = source === 'clear' ? hookSession.process : undefined
    const notice = cleared && afterClear(store, session, cleared)
    if (source === 'compact') noteCompaction(store, session)
    const instance = findSessionInstance(store, session.id)
    if (!instance || waitForPrompt) return { notice }
    return { notice, context: joined(contextFor(store, instance, hookSession)) }
  })
}

export function handlePrompt(store: Store, hookSession: HookSession, prompt: string): HookReply {
  return store.write(() => {
    const session = recordHookSession(store, hookSession)
    for (const { token } of unwrapPackets(prompt).packets) {
      bindByToken(store, token, session)
      for (const { id } of findReliefs(store, { token })) updateRelief(store, id, { packetDue: 0 })
    }
    const instance = findSessionInstance(store, session.id)
    const parts = instance ? contextFor(store, instance, hookSession) : []
    const room = instance?.state === 'replaced' ? 0 : contextLimit - parts.join('\n\n').length
    const extra = movedNotice(store, session, room) ?? handoffRequest(store, session, room)
    return { context: joined([...parts, ...extra]) }
  })
}

export function handleSessionEnd(store: Store, hookSession: HookSession): void {
  store.write(() => recordHookSession(store, hookSession))
}
