import { isCommand } from '../agents/command.ts'
import { findAgentNamed } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { getInstance } from '../team/instances.ts'
import type { Relief, SuccessorChoice } from '../team/relief-types.ts'
import { type Candidate, listCandidates } from './candidates.ts'
import { findInstanceProfile } from './successor.ts'

/** With room, and ready to start. A command profile must be named. The profiles of this agent are first. */
function listReady(candidates: Candidate[], agent: string): Candidate[] {
  const ready = candidates.filter((one) => !one.limit && one.installed && !isCommand(one))
  const rank = (one: Candidate): number => (one.used ? 0 : 2) + (one.agent === agent ? 0 : 1)
  return ready.toSorted((a, b) => rank(a) - rank(b))
}

/** The successor that a profile's name, an agent or `fresh` stands for. With no target, the best for this request. */
export function resolveTarget(baton: Baton, relief: Relief, target: string | undefined): SuccessorChoice {
  const { store } = baton
  const own = findInstanceProfile(store, getInstance(store, relief.predecessor))
  if (target === 'fresh') return { profile: own.name }
  const candidates = listCandidates(baton)
  if (target === undefined) {
    const isLimited = candidates.some(({ profile, limit }) => profile === own.name && limit)
    if (!isLimited && !['usage-limit', 'allowance'].includes(relief.cause))
      return relief.arrival || relief.successor ? {} : { profile: own.name }
    const [best] = listReady(candidates, own.agent).filter(({ profile }) => profile !== own.name)
    if (best) return { profile: best.profile }
    throw new Refusal(
      'no-room',
      `${own.name} is at its usage limit, and no other profile or installed agent has room. \`baton profiles add\` adds an account.`,
    )
  }
  if (candidates.some(({ profile }) => profile === target)) return { profile: target }
  const agent = findAgentNamed(target)
  if (agent) return { profile: listReady(candidates, agent).find((one) => one.agent === agent)?.profile, agent }
  throw new UsageError(
    `There is no profile or agent "${target}". Name one of: fresh, ${candidates.map(({ profile }) => profile).join(', ')}.`,
  )
}
