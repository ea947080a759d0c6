import { movedAddress, wrapPacket } from '../agents/envelope.ts'
import { writeHookReport } from '../agents/hook-reports.ts'
import { noteInstalled } from '../checkpoints/due.ts'
import type { Store } from '../store/store.ts'
import { findKnownSession, type NativeSession, readMovedNotice, setMovedNotice } from '../team/sessions.ts'
import { inLine } from '../views/quoting.ts'
import { appendTurn } from './written-session.ts'

/** `machine` and `before` come from outside, so they stay short and inside their quotes. */
export function buildMovedNotice(machine: string, before: string, now: string): string {
  const quoted = (text: string, length: number): string => JSON.stringify(inLine(text, length))
  const folder =
    before === now
      ? `Its folder is still ${quoted(now, 300)}.`
      : `Its folder was ${quoted(before, 300)} and is now ${quoted(now, 300)}: read earlier paths accordingly.`
  return `Baton: this session has moved to this machine from ${quoted(machine, 80)}. ${folder} Running processes, ignored files such as .env, installed tools and anything outside the folder did not come along, so check before you rely on them. This notice asks for no reply.`
}

/** Writes the notice into a session that is about to be resumed, which needs no hook. Else it stays for a hook to give. */
export async function writeMovedNotice(store: Store, session: NativeSession): Promise<void> {
  const { machine } = store
  const known = findKnownSession(store, session.id)
  const notice = known && readMovedNotice(store, known.id)
  if (!known || !notice) return
  const { id, cwd, agent } = session
  const file = session.file ?? ''
  if (!(await appendTurn(session, { id, cwd, text: wrapPacket(movedAddress, notice), time: machine.now() }))) return
  setMovedNotice(store, known.id, null)
  // The new turn is neither work to checkpoint nor a sign of life.
  noteInstalled(store, id)
  writeHookReport(machine, agent, { kind: 'end', session: { id, file, cwd } }, undefined)
}
