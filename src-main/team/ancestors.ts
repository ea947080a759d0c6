import type { AgentText } from '../brief/activity.ts'
import type { Brief } from '../brief/brief.ts'
import type { Store } from '../store/store.ts'
import { redact } from '../system/secrets.ts'

/** An earlier holder of the work, as it stood at its relief. It outlives its transcript, and travels. */
export interface Ancestor {
  instance: string
  /** Baton's id. */
  session: string
  brief: Pick<Brief, 'id' | 'agent' | 'title' | 'model' | 'instructions'> & Partial<Pick<Brief, 'unsure'>>
  /** The latest of the replies that ended its turns, and its last summary. Redacted. */
  said?: AgentText[]
}

/** About as much as a packet can hold. */
const mostSaid = 40_000

export function asAncestor(instance: string, session: string, brief: Brief, written: AgentText[] = []): Ancestor {
  const { id, agent, title, model, instructions, unsure } = brief
  let left = mostSaid
  const said = written
    .filter(({ kind }) => kind === 'reply' || kind === 'summary')
    .toReversed()
    .filter(({ text }) => {
      left -= text.length
      return left > 0
    })
    .map((one) => ({ ...one, text: redact(one.text) }))
  return { instance, session, brief: { id, agent, title, model, instructions, unsure }, said: said.reverse() }
}

/** Each instance once, at its first place in the chain and as it stood last. */
function withoutRepeats(ancestors: Ancestor[]): Ancestor[] {
  return [...new Map(ancestors.map((ancestor) => [ancestor.instance, ancestor])).values()]
}

const parse = (json: string | null): Ancestor[] => JSON.parse(json ?? '[]')

/** Those whose work came to this instance, through reliefs here or on another machine. The root is first. */
export function ancestorsOf(store: Store, instance: string): Ancestor[] {
  const walked = new Set<number>()
  function before(successor: string, sequence: number): Ancestor[] {
    const elsewhere = store.all<{ ancestors: string | null }>(
      `SELECT arrival ->> '$.seat.ancestors' AS ancestors FROM reliefs
       WHERE predecessor = ? AND arrival IS NOT NULL AND state != 'withdrawn' ORDER BY rowid`,
      successor,
    )
    const here = store.all<{ predecessor: string; sequence: number; ancestors: string }>(
      `SELECT predecessor, sequence, ancestors FROM reliefs
       WHERE successor = ? AND state = 'approved' AND sequence < ? ORDER BY sequence`,
      successor,
      sequence,
    )
    return [
      ...elsewhere.flatMap(({ ancestors }) => parse(ancestors)),
      ...here.flatMap((relief) => {
        if (walked.has(relief.sequence)) return []
        walked.add(relief.sequence)
        return [...before(relief.predecessor, relief.sequence), ...parse(relief.ancestors)]
      }),
    ]
  }
  return withoutRepeats(before(instance, Number.MAX_SAFE_INTEGER)).filter((one) => one.instance !== instance)
}
