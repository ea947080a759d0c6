import { type AgentText, type Check, type CommitMade, changedFiles, type SessionRecord } from '../record/record.ts'
import { redact } from '../system/secrets/redact.ts'
import type { Brief } from './brief.ts'
import { isLeftOut, type OptionalPart } from './packet/parts.ts'

/** An earlier holder of the work, as it stood at its relief. It is redacted, outlives its transcript, and travels. */
export interface Ancestor {
  instance: string
  /** Baton's id. */
  session: string
  brief: Pick<Brief, 'id' | 'agent' | 'title' | 'model' | 'instructions'> & Partial<Pick<Brief, 'unsure'>>
  /** The words of the agent and its subagents, in order. */
  said?: AgentText[]
  /** How many more of those there were, for which no packet has room. */
  saidLeftOut?: number
  /** Set where its successor's session is a copy of its own, which repeats its turns up to this ref. */
  copy?: { instance: string; upTo: number }
  /** Each list has the latest first. */
  work?: { files: string[]; commits: Pick<CommitMade, 'sha' | 'subject'>[]; checks: Check[] }
}

/** As much as the largest packet holds. */
const mostSaid = 1_000_000
const mostListed = 200

/** A part that the person left out of a packet does not come back in a later one. */
export function asAncestor(
  instance: string,
  session: string,
  { record, brief }: { record: SessionRecord; brief: Brief },
  {
    commits = record.commits,
    leftOut = [],
  }: { commits?: Pick<CommitMade, 'sha' | 'subject'>[]; leftOut?: OptionalPart[] } = {},
): Ancestor {
  const { id, agent, title, model, instructions, unsure } = brief
  const passedOn = record.said.filter(({ kind }) => !isLeftOut(kind, leftOut))
  let left = mostSaid
  const said = passedOn
    .toReversed()
    .filter(({ text }) => {
      left -= text.length
      return left > 0
    })
    .map((one) => ({
      ...one,
      text: redact(one.text),
      ...(one.description && { description: redact(one.description) }),
    }))
  const latest = <Item>(part: OptionalPart, items: Item[]): Item[] =>
    leftOut.includes(part) ? [] : items.slice(0, mostListed)
  return {
    instance,
    session,
    brief: { id, agent, title, model, instructions, unsure },
    said: said.reverse(),
    saidLeftOut: passedOn.length - said.length,
    work: {
      files: latest('state', changedFiles(record)).map(redact),
      commits: latest('state', commits.toReversed()).map(({ sha, subject }) => ({ sha, subject: redact(subject) })),
      checks: latest('checks', brief.checks.toReversed()),
    },
  }
}
