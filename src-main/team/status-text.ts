import { count } from '../system/text.ts'
import type { Unstopped } from './enforcement.ts'
import { overlapLines } from './overlaps-text.ts'
import type { ClaimStatus, InstanceSummary, TeamStatus } from './status.ts'

function instanceLine({
  id,
  state,
  leadsOthers,
  agent,
  successor,
  elsewhere,
  fenced,
  context,
  messages,
  relief,
}: InstanceSummary): string {
  const facts = [
    state === 'replaced' ? `replaced by ${successor ?? `the device "${elsewhere}"`}` : state,
    fenced && 'fenced',
    leadsOthers && 'lead',
    agent,
    state !== 'replaced' && context?.share && `context ${Math.round(100 * context.share)}%`,
    messages > 0 && count(messages, 'message'),
    relief && `relief ${relief} requested`,
  ]
  return `  ${id}  ${facts.filter(Boolean).join(', ')}`
}

function claimLine(
  { target, worktree, from, lapsesAt, enforced }: ClaimStatus,
  holder: InstanceSummary,
  now: number,
): string {
  const lease = lapsesAt === null ? '' : lapsesAt > now ? `${Math.ceil((lapsesAt - now) / 60_000)} min left` : 'lapsed'
  const remarks = [
    worktree && worktree !== holder.worktree && `in ${worktree}`,
    from && `from ${from}`,
    lease,
    !enforced && lease !== 'lapsed' && 'not enforced',
  ]
    .filter(Boolean)
    .join(', ')
  return `    claims ${target}${remarks && ` (${remarks})`}`
}

export const describeUnstopped = ({ worktree, who, message }: Unstopped): string =>
  `Claims in ${worktree} do not stop ${who}. ${message}`

export function statusText(
  { projects, instances, claims, lapsed, unstopped, overlaps, earlier }: TeamStatus,
  now: number,
): string {
  const lines = projects.flatMap(({ id, name, folder }) => {
    const own = instances.filter(({ project }) => project === id)
    const rows = own.flatMap((instance) => [
      instanceLine(instance),
      ...[...claims, ...lapsed]
        .filter(({ holder }) => holder === instance.id)
        .map((claim) => claimLine(claim, instance, now)),
    ])
    return own.length > 0 ? [`${name} (${folder})`, ...rows] : []
  })
  if (lines.length === 0)
    lines.push('No session has joined yet. One does at its first claim, or with `baton join MEMBER`.')
  if (earlier > 0) lines.push(`${count(earlier, 'earlier instance')} left out. \`baton status --all\` lists them.`)
  return [
    ...lines,
    ...unstopped.map((one) => `Warning: ${describeUnstopped(one)}`),
    ...overlapLines(overlaps, process.platform),
  ].join('\n')
}
