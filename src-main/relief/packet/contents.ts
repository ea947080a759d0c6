import { wantProhibitions, wantRequest } from '../../brief/instructions.ts'
import { inPasses, type Passage, type Queue, type Want, whole } from '../../brief/select.ts'
import { isFinished, nextAction } from '../../handoff/draft/next-action.ts'
import type { OptionalPart } from '../../team/relief-types.ts'
import { checkPassages } from './checks.ts'
import type { PacketSource } from './compose.ts'
import { conversationOf, type Turn } from './conversation.ts'
import { filePassages } from './files.ts'
import { writtenFor } from './handoff.ts'
import { stopSentence } from './opening.ts'
import { escapeUntrusted, inLine, line, quotation } from './quoting.ts'
import { searchPassages } from './searches.ts'
import { stateOf } from './state.ts'
import { buildStepPassages } from './steps.ts'

/** Everything that a packet could hold. */
export interface PacketContents {
  /** In the order in which they are shown. */
  passages: Passage[]
  /** The same by kind, to say what was cut. */
  kinds: [what: string, Passage[]][]
  /** The selection's rounds for a packet of this size, the most important first. */
  rounds(room: number): Queue[][]
}

const stopHeading = '\n\n## Where it stopped'

function teamPassages({ moves }: PacketSource): Record<'claims' | 'notes' | 'messages', Passage[]> {
  const claims = ['\n\n## Your claims, which others may not edit\n']
  const notes = ["\n\n## Notes, in the agents' words"]
  const messages = ['\n\n## Messages to acknowledge']
  return {
    claims: moves.claims.map((target) => line(claims, () => inLine(target, 300), true)),
    notes: moves.notes.map(({ author, file, text }) =>
      quotation(notes, inLine(`By ${author}${file ? `, from ${file}` : ''}:`, 300), text, 0.7),
    ),
    messages: moves.messages.map(({ id, from, text }) =>
      quotation(messages, inLine(`${id} from ${from}:`, 200), text, 0.7),
    ),
  }
}

function nextPassage({ brief, leftOut }: PacketSource, headings: string[]): Passage {
  // It may quote the last reply.
  const lastReply = brief.lastReply && leftOut.includes('replies') ? { ...brief.lastReply, text: '' } : brief.lastReply
  const next = nextAction({ ...brief, lastReply }, 'the latest request')?.text
  return line(headings, () =>
    next
      ? `Next action, drafted by Baton from the record: ${escapeUntrusted(next)}`
      : 'Next action, drafted by Baton from the record: none is named. Ask the person.',
  )
}

export function buildPacketContents(source: PacketSource): PacketContents {
  const { brief, activity, handoff, leftOut } = source
  const unless = <Item>(part: OptionalPart, items: Item[]): Item[] => (leftOut.includes(part) ? [] : items)
  const stop = [stopHeading]
  const talk = conversationOf(source, {
    current: stop,
    earlier: ['\n\n## The conversation before that, oldest first'],
  })
  const written = writtenFor(handoff)
  const state = stateOf(source, handoff.author === 'record' ? handoff.warnings : [], talk.plan)
  const { claims, notes, messages } = teamPassages(source)
  const status = line(stop, () => stopSentence(brief))
  const next = written.hasNextAction ? [] : [nextPassage(source, stop)]
  const steps = buildStepPassages(brief, unless('steps', activity.calls), isFinished(brief), stopHeading)
  const checks = unless('checks', checkPassages(brief))
  const place = unless('state', state.place)
  const lists = unless('state', state.lists)
  const files = unless('state', [...filePassages(brief, activity), searchPassages(activity.calls, brief.cwd)])

  const turns = [...talk.earlier, ...talk.current]
  const newest = (some: Turn[], ...kinds: Turn['kind'][]): Passage[] =>
    some.flatMap(({ kind, passage }) => (kinds.includes(kind) ? passage : [])).reverse()
  const byRank = written.lines.toSorted((a, b) => a.rank - b.rank)
  const byPerson = [...written.settled, ...byRank.filter((one) => one.byPerson)]
  const said = talk.person.toReversed()
  const withContext = (wants: Iterable<Want>): Iterable<Want> =>
    Iterator.from(wants).flatMap((want) => talk.withContext(...want))
  const saidLength = said.reduce((total, { length }) => total + length + 50, 0)

  function rounds(room: number): Queue[][] {
    // A reply gets at least a minimum length, since a few fragments of it would be useless.
    const share = (part: number, least = 0): number => Math.max(least, room * part)
    const [latest, ...leanedOn] = talk.requests
    const typed = talk.person.find((one) => one === latest)
    const stopped: Want[] = [
      [status, whole],
      ...withContext(typed ? wantRequest(typed, share(0.12)) : inPasses(talk.requests.slice(0, 1), share(0.12))),
      ...inPasses(talk.lastReply ? [talk.lastReply] : [], share(0.35)),
      ...withContext(inPasses(leanedOn, share(0.06))),
      ...inPasses(steps.unfinished.toReversed().slice(0, 2), share(0.05)),
    ]
    return [
      [{ wants: stopped }],
      [{ wants: inPasses(byPerson, 400, whole) }],
      [{ wants: wantRequest(talk.firstRequest, share(0.05)) }],
      [{ wants: wantProhibitions(talk.person, share(0.05)), limit: share(0.25) }],
      [
        { wants: inPasses(claims, whole), limit: share(0.04) },
        { wants: inPasses(messages.toReversed(), 300), limit: share(0.05) },
        { wants: inPasses(notes.toReversed(), 300), limit: share(0.05) },
      ],
      [{ wants: inPasses(byRank, 400, whole) }],
      [{ wants: [...inPasses([...next, ...place], whole), ...inPasses(checks.slice(0, 3), share(0.03))] }],
      [{ wants: withContext(inPasses(saidLength <= share(0.3) ? said : [], whole)) }],
      // The other parts share the remaining room, so that a packet of any size has some of each.
      [
        {
          weight: 2,
          wants: inPasses(newest(talk.current, 'remark', 'reply', 'plan', 'unsure'), share(0.03, 700), whole),
        },
        { weight: 2, wants: inPasses(steps.last.toReversed(), share(0.025, 300), share(0.06)) },
        { weight: 3, wants: growing([...messages.toReversed(), ...notes.toReversed()], room) },
        { weight: 0.5, wants: inPasses(claims, whole) },
        { weight: 2, wants: inPasses(checks, share(0.015), whole) },
        ...lists.map((list) => ({ weight: 0.75, wants: inPasses(list, whole) })),
        ...files.map((list) => ({ weight: 3, wants: inPasses(list, share(0.005, 60), whole) })),
        { weight: 2.5, wants: growing(state.plan, room) },
        { weight: 4, wants: withContext(inPasses(said, share(0.03), whole)) },
        { weight: 3, wants: inPasses(newest(talk.earlier, 'reply', 'plan'), share(0.04, 700), whole) },
        { weight: 3.5, wants: growing(newest(turns, 'summary').slice(0, 1), room) },
        { weight: 2, wants: inPasses(newest(turns, 'conclusion'), share(0.03, 700), whole) },
        { weight: 0.5, wants: inPasses(newest(talk.earlier, 'unsure'), share(0.01, 200), whole) },
        { weight: 0.75, wants: inPasses(newest(talk.earlier, 'remark'), share(0.02, 700)) },
        {
          weight: steps.last.length > 0 ? 2 : 1,
          wants: inPasses(steps.earlier.toReversed(), share(0.02, 300), share(0.05)),
        },
      ],
      [{ wants: inPasses(passages, whole) }],
    ]
  }

  const passages = [
    status,
    ...next,
    ...talk.current.map(({ passage }) => passage),
    ...steps.last,
    ...written.settled,
    ...written.lines,
    ...claims,
    ...messages,
    ...notes,
    ...checks,
    ...place,
    ...lists.flat(),
    ...files.flat(),
    ...state.plan,
    ...talk.earlier.map(({ passage }) => passage),
    ...steps.earlier,
  ]
  const kinds: PacketContents['kinds'] = [
    ['instruction', [...talk.person, ...written.settled]],
    ['line of the handoff', written.lines],
    ['note', notes],
    ['message', messages],
    ['claim', claims],
    ['reply', newest(turns, 'reply', 'remark')],
    ['step', [...steps.last, ...steps.earlier]],
    [
      'other passage',
      [
        ...newest(turns, 'plan', 'summary', 'conclusion', 'unsure'),
        ...state.plan,
        ...checks,
        ...lists.flat(),
        ...files.flat(),
      ],
    ],
  ]
  return { passages, kinds, rounds }
}

/** Long texts grow a little at a time, so that none takes the room before the others have had their turn. */
function* growing(passages: Passage[], room: number): Generator<Want> {
  const longest = Math.max(0, ...passages.map(({ length }) => length))
  for (let length = room * 0.03; length < longest; length *= 1.3) yield* inPasses(passages, length)
  yield* inPasses(passages, whole)
}
