import { wantProhibitions, wantRequest } from '../instructions.ts'
import { isFinished, nextAction } from '../next-action.ts'
import { escapeUntrusted, inLine, line, quotation } from '../quoting.ts'
import { inPasses, type Passage, type Queue, type Want, whole } from '../select.ts'
import { checkPassages, earlierWorkPassages } from './checks.ts'
import { conversationOf, type Turn } from './conversation.ts'
import { filePassages } from './files.ts'
import type { OptionalPart } from './parts.ts'
import { searchPassages } from './searches.ts'
import type { PacketSource } from './source.ts'
import { stateOf } from './state.ts'
import { buildStepPassages } from './steps.ts'
import { stopSentence } from './stop.ts'

/** Everything that a packet could hold. */
export interface PacketContents {
  /** In the order in which they are shown. */
  passages: Passage[]
  /** The same by kind, to say what was cut. */
  kinds: [what: string, Passage[]][]
  /**
   * The selection's rounds, the most important first, and their room. The room is `least`, and grows towards `most` as
   * far as the conversation needs.
   */
  plan(most: number, least: number, isShortForm: boolean): { rounds: Queue[][]; room: number }
}

/** The room that the other parts get beside a long conversation, as a share of a compact packet's size. */
const shareBesideWords = 0.75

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
  // The next action may quote the last reply.
  const lastReply = brief.lastReply && leftOut.includes('replies') ? { ...brief.lastReply, text: '' } : brief.lastReply
  const next = nextAction({ ...brief, lastReply }, 'the latest request')?.text
  return line(headings, () =>
    next
      ? `Next action, drafted by Baton from the record: ${escapeUntrusted(next)}`
      : 'Next action, drafted by Baton from the record: none is named. Ask the person.',
  )
}

/** A copy of the session holds the rest already. */
function buildContentsBesideCopy(source: PacketSource): PacketContents {
  const { claims, notes, messages } = teamPassages(source)
  const { settled, lines } = source.written
  const kinds: PacketContents['kinds'] = [
    ['instruction', settled],
    ['line of the handoff', lines],
    ['claim', claims],
    ['message', messages],
    ['note', notes],
  ]
  const passages = kinds.flatMap(([, some]) => some)
  return { passages, kinds, plan: (room) => ({ room, rounds: [[{ wants: inPasses(passages, 400, whole) }]] }) }
}

/** The agent's notes and handoff are its own account of the work, which `words` leaves behind. */
function withoutAgentsAccount({ moves, written, ...source }: PacketSource): PacketSource {
  const lines = written.lines.filter(({ byPerson }) => byPerson)
  return {
    ...source,
    moves: { ...moves, notes: [] },
    written: { ...written, lines, hasNextAction: lines.length === written.lines.length && written.hasNextAction },
  }
}

export function buildPacketContents(given: PacketSource): PacketContents {
  if (given.carry === 'whole') return buildContentsBesideCopy(given)
  const source = given.carry === 'words' ? withoutAgentsAccount(given) : given
  const { brief, record, calls, written, leftOut } = source
  const unless = <Item>(part: OptionalPart, items: Item[]): Item[] => (leftOut.includes(part) ? [] : items)
  const stop = [stopHeading]
  const talk = conversationOf(source, {
    current: stop,
    earlier: ['\n\n## The conversation before that, oldest first'],
  })
  const state = stateOf(source, talk.plan)
  const { claims, notes, messages } = teamPassages(source)
  const status = line(stop, () => stopSentence(brief))
  const next = written.hasNextAction ? [] : [nextPassage(source, stop)]
  const steps = buildStepPassages(brief, unless('steps', calls), isFinished(brief), stopHeading)
  const checks = unless('checks', checkPassages(record, brief))
  const earlierWork = earlierWorkPassages(source)
  const place = unless('state', state.place)
  const lists = unless('state', state.lists)
  const files = unless('state', [...filePassages(record, calls), searchPassages(calls, brief.cwd)])

  const turns = [...talk.earlier, ...talk.current]
  const newest = (some: Turn[], ...kinds: Turn['kind'][]): Passage[] =>
    some.flatMap(({ kind, passage }) => (kinds.includes(kind) ? passage : [])).reverse()
  const byRank = written.lines.toSorted((a, b) => a.rank - b.rank)
  const byPerson = [...written.settled, ...byRank.filter((one) => one.byPerson)]
  const said = talk.person.toReversed()
  const withContext = (wants: Iterable<Want>): Iterable<Want> =>
    Iterator.from(wants).flatMap((want) => talk.withContext(...want))
  const saidLength = said.reduce((total, { length }) => total + length + 50, 0)

  // A short remark mostly announces a call, so it waits for the last round where not all words fit.
  const findings = newest(talk.earlier, 'remark').filter((remark) => remark.render(whole).length >= 220)
  const words = [...said, ...newest(turns, 'reply', 'remark'), ...state.plan, ...written.settled, ...written.lines]
  const wordsLength = words.reduce((total, passage) => total + passage.render(whole).length + 1, 0)

  function plan(most: number, least: number, isShortForm: boolean): { rounds: Queue[][]; room: number } {
    const room = Math.min(most, Math.max(least, wordsLength + least * shareBesideWords))
    return { rounds: rounds(least, room, isShortForm), room }
  }

  /** Every share is of `compact`, so that no list grows with the room that the conversation adds. */
  function rounds(compact: number, room: number, isShortForm: boolean): Queue[][] {
    // The short form names the full packet, so it keeps some room for every part.
    const fitsWhole = !isShortForm && wordsLength <= room
    // A reply gets at least a minimum length, since a few fragments of it would be useless.
    const share = (part: number, least = 0): number => Math.max(least, compact * part)
    const [latest, ...leanedOn] = talk.requests
    const typed = talk.person.find((one) => one === latest)
    const stopped: Want[] = [
      [status, whole],
      ...withContext(typed ? wantRequest(typed, share(0.12)) : inPasses(talk.requests.slice(0, 1), share(0.12))),
      ...inPasses(talk.lastReply ? [talk.lastReply] : [], share(0.35)),
      ...withContext(inPasses(leanedOn, share(0.06))),
      ...inPasses(steps.unfinished.toReversed().slice(0, 2), share(0.05)),
    ]
    const beside: Queue[] = [
      { weight: 2, wants: inPasses(steps.last.toReversed(), share(0.025, 300), share(0.06)) },
      { weight: 3, wants: growing([...messages.toReversed(), ...notes.toReversed()], compact) },
      { weight: 0.5, wants: inPasses(claims, whole) },
      { weight: 2, wants: inPasses(checks, share(0.015), whole) },
      ...lists.map((list) => ({ weight: 0.75, wants: inPasses(list, whole) })),
      ...files.map((list) => ({ weight: 3, wants: inPasses(list, share(0.005, 60), whole) })),
      { weight: 2, wants: inPasses(earlierWork, share(0.015, 200), whole) },
      { weight: 2.5, wants: growing(state.plan, compact) },
      { weight: 3.5, wants: growing(newest(turns, 'summary').slice(0, 1), compact) },
      { weight: 2, wants: inPasses(newest(turns, 'conclusion'), share(0.03, 700), whole) },
      { weight: 0.5, wants: inPasses(newest(talk.earlier, 'unsure'), share(0.01, 200), whole) },
      {
        weight: steps.last.length > 0 ? 2 : 1,
        wants: inPasses(steps.earlier.toReversed(), share(0.02, 300), share(0.05)),
      },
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
      [{ wants: withContext(inPasses(saidLength <= room - share(0.7) ? said : [], whole)) }],
      [{ wants: inPasses(fitsWhole ? words : [], whole) }],
      // The other parts share the remaining room, so that a packet of any size has some of each.
      [
        {
          weight: 2,
          wants: inPasses(newest(talk.current, 'remark', 'reply', 'plan', 'unsure'), share(0.03, 700), whole),
        },
        { weight: 4, wants: withContext(inPasses(said, share(0.03), whole)) },
        { weight: 3, wants: inPasses(newest(talk.earlier, 'reply', 'plan'), share(0.04, 700), whole) },
        { weight: 0.75, wants: inPasses(findings, share(0.02, 700)) },
        ...beside.map((queue) => ({
          ...queue,
          limit: fitsWhole || room === compact ? whole : share((queue.weight ?? 1) / 25),
        })),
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
    ...earlierWork,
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
        ...earlierWork,
        ...lists.flat(),
        ...files.flat(),
      ],
    ],
  ]
  return { passages, kinds, plan }
}

/** Long texts grow a little at a time, so that none takes the room before the others have had their turn. */
function* growing(passages: Passage[], room: number): Generator<Want> {
  const longest = Math.max(0, ...passages.map(({ length }) => length))
  for (let length = room * 0.03; length < longest; length *= 1.3) yield* inPasses(passages, length)
  yield* inPasses(passages, whole)
}
