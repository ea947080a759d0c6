import type { AgentId } from '../agents/agent.ts'
import type { Baton } from '../catalog/baton.ts'
import { isFenced } from '../team/guard.ts'
import { getInstance } from '../team/instances.ts'
import { type Standing, standings } from '../team/standing.ts'
import { nativeIdOf } from '../team/status.ts'
import { titleOfInstance } from '../team/titles.ts'
import { clearWindowMs } from './bind.ts'
import { lineOf, pasteAdvice } from './launch.ts'
import type { Relief } from './reliefs.ts'
import { newerRelief } from './undo.ts'
import { whyOf } from './why.ts'

/** A relief as the inbox lists it. */
export interface ReliefSummary
  extends Pick<
      Relief,
      'id' | 'state' | 'predecessor' | 'successor' | 'cause' | 'reasons' | 'requestedBy' | 'requestedAt'
    >,
    Pick<Relief, 'resetsAt' | 'snoozedUntil' | 'decidedAt' | 'route' | 'launchedAt' | 'acknowledgedAt'> {
  why: string
  /** The same for requests that one usage limit raised. */
  group: string | null
  whenIdle: boolean
  project: string
  /** The predecessor's. */
  agent: AgentId
  session: string | null
  title: string | null
  fenced: boolean
  successorAgent: AgentId | null
  successorState: Standing['state'] | null
  /** The successor should have started by now, and has not. */
  stalled: boolean
  line: string | null
  /** What the person must do where the packet will not arrive by itself. */
  paste?: string
  canUndo: boolean
}

const startWithinMs = 60_000

export function summaries(baton: Baton, reliefs: Relief[]): ReliefSummary[] {
  const { store, catalog, machine } = baton
  const ids = reliefs.flatMap(({ predecessor }) => nativeIdOf(store, getInstance(store, predecessor)) ?? [])
  const sessions = new Map(catalog.getEach(ids).map((session) => [session.id, session]))
  const standingOf = standings(store)
  return reliefs.map((relief) => {
    const { arrival, shown, moved, token, packet, packetDue, launch, occasion, detail, sequence, ...plain } = relief
    const predecessor = getInstance(store, relief.predecessor)
    const successor = relief.successor ? getInstance(store, relief.successor) : undefined
    const session = nativeIdOf(store, predecessor)
    const approved = relief.state === 'approved'
    const waited = machine.now() - (relief.launchedAt ?? 0)
    return {
      ...plain,
      why: whyOf(relief),
      group:
        relief.cause === 'usage-limit' ? `${predecessor.agent}:${Math.round((relief.resetsAt ?? 0) / 600_000)}` : null,
      whenIdle: relief.whenIdle !== null,
      project: store.get<{ name: string }>('SELECT name FROM projects WHERE id = ?', predecessor.project)?.name ?? '',
      agent: predecessor.agent,
      session,
      title: titleOfInstance(baton, predecessor, sessions.get(session ?? '')) ?? arrival?.brief.title ?? null,
      fenced: approved && isFenced(store, predecessor),
      successorAgent: successor?.agent ?? null,
      successorState: successor ? standingOf(successor).state : null,
      stalled:
        approved &&
        successor?.state === 'starting' &&
        waited > (relief.route === 'clear' ? clearWindowMs : startWithinMs),
      line: approved ? lineOf(machine, relief) : null,
      paste: approved ? pasteAdvice(store, relief) : undefined,
      canUndo: approved && !newerRelief(store, relief),
    }
  })
}
