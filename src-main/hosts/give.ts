import { basename } from 'node:path'
import { streamCapsule } from '../capsule/export.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { type Gathered, gather } from '../checkpoints/gather.ts'
import { withScratch } from '../chunks/chunks.ts'
import { retireForDevice } from '../relief/arrival.ts'
import { bindStartedSuccessors } from '../relief/bind.ts'
import type { Store } from '../store/store.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { listUnder } from '../system/text.ts'
import { findSessionObstacle } from '../team/enforcement.ts'
import { describeTakeover, findSessionInstance } from '../team/instances.ts'
import { readHoldings } from '../team/read-holdings.ts'
import { findReliefs } from '../team/reliefs.ts'
import { ensureSession, findSession } from '../team/sessions.ts'
import { findChanges } from './changes.ts'
import { inRounds, type Moved, type Side } from './move.ts'

/** Whether the session has gone to `peer` already, as when a move is run again. Throws if another has its work. */
function hasLeftFor(store: Store, session: Session, peer: string): boolean {
  const instance = findSessionInstance(store, session.id)
  if (instance?.state !== 'replaced' || !instance.fenced) return false
  if (instance.elsewhere === peer) return true
  throw new Refusal('replaced', `Session ${session.id} was replaced: ${describeTakeover(store, instance)}.`)
}

export function checkGivable({ store }: Baton, session: Session, peer: string): void {
  if (session.consulted) throw new Refusal('consulted', 'This session is only consulted. Import it to work with it.')
  hasLeftFor(store, session, peer)
}

async function warnIfOpen({ store }: Baton, session: Session): Promise<string> {
  if (!isRunning(session)) return ''
  const state = session.liveness === 'busy' ? 'in the middle of a turn' : 'still open'
  return (await findSessionObstacle(store, session))
    ? `The agent is ${state}, and no hook of Baton's will stop it. Quit it: what it does after the move stays behind.`
    : `The agent is ${state}. After the move its edits are refused.`
}

const holdingsOf = (store: Store, session: string): string => JSON.stringify(readHoldings(store, session))

/** A file that changes while it is read is one more change. */
const isChange = (error: unknown): boolean => ['changed', 'file-changed'].includes(codeOf(error) ?? '')

async function giveOnce(side: Side, id: string, round: number, scratch: string): Promise<Moved | undefined> {
  const { baton, line, watch } = side
  const { store } = baton
  const find = (): Promise<Session> => findSession(baton, id, '/')
  const gatherNow = async (): Promise<Gathered> => gather(baton, await find(), { reason: 'export', scratch })
  const session = await find()
  const hasLeft = hasLeftFor(store, session, line.peer)
  const held = holdingsOf(store, id)
  const sent = await gather(baton, session, { reason: 'export', scratch })
  const { bytes, hashes } = await streamCapsule(sent, watch)

  /**
   * The files that changed since they were sent, or undefined if it must be sent again. Others may be at work in the same
   * folder, so a changed file alone has that done only once.
   */
  async function findLate(): Promise<string[] | undefined> {
    const changes = await gatherNow()
      .then((now) => findChanges(sent, hashes, now))
      .catch((error) => (isChange(error) ? undefined : Promise.reject(error)))
    const isStale = !changes || changes.conversation || (round === 1 && changes.work.length > 0)
    return isStale || held !== holdingsOf(store, id) ? undefined : changes.work
  }

  const offer = { scratch: basename(scratch), hasLeft, warning: await warnIfOpen(baton, session) }
  line.send('offer', offer)
  await line.sendBytes(bytes)
  const preview = await line.read('preview')
  await side.person?.ask?.(offer, preview, round)
  // Whoever read the preview may have taken minutes.
  const go = !(side.person?.ask || preview.wasShown) || Boolean(await findLate())
  line.send('go', go)
  if (!go) return undefined
  side.person?.onGo()
  const arrived = await line.read('arrived')
  if (!arrived) return undefined

  const late = await findLate()
  const warning = await warnIfOpen(baton, await find())
  const occasion = `host:${sent.manifest.id}`
  const left =
    late &&
    store.write(() => {
      // A claim taken at the last moment would be dropped here, and unknown there.
      if (held !== holdingsOf(store, id)) return undefined
      hasLeftFor(store, session, line.peer)
      retireForDevice(store, ensureSession(store, session), line.peer, occasion)
      const lines = [...listUnder('These changed after they were sent, and the change stays behind:', late), warning]
      const relief = findReliefs(store, { occasion: `taken:${occasion}` })[0]?.id ?? null
      return { relief, text: lines.filter(Boolean).join('\n') }
    })
  line.send('left', left ?? null)
  return left && { arrived, left }
}

/** Sends a session, and fences it here once all that it has done has arrived. */
export async function give(side: Side, session: Session): Promise<Moved> {
  await bindStartedSuccessors(side.baton)
  checkGivable(side.baton, session, side.line.peer)
  return inRounds((round) => withScratch(side.baton.machine, (scratch) => giveOnce(side, session.id, round, scratch)))
}
