import { agents } from '../agents/index.ts'
import { describeAllowance } from '../team/allowance.ts'
import type { Overlap } from '../team/overlaps.ts'
import { overlapLines } from '../team/overlaps-text.ts'
import type { BoardRow } from './board.ts'

function rowText(row: BoardRow, now: number): string {
  const { title, instance, session, agent, profile, project, branch, label, detail, context, quota, relief } = row
  const minutes = Math.floor((now - row.lastSignAt) / 60_000)
  const facts = [
    instance ?? session,
    profile ? `${agents[agent].name} (${profile})` : agents[agent].name,
    [row.needsPerson && project, branch].filter(Boolean).join(' on '),
    context?.share && `context ${Math.round(100 * context.share)}%`,
    quota && describeAllowance(quota),
    minutes > 0 && `silent for ${minutes} min`,
    row.mayBeClosed && 'may be closed',
    row.unenforced.length > 0 && 'claims not enforced',
    relief && `relief ${relief} requested`,
  ]
  return `  ${title ?? 'Untitled'}\n    ${[label, detail].filter(Boolean).join(': ')}\n    ${facts.filter(Boolean).join(', ')}`
}

export function boardText({ rows, overlaps, now }: { rows: BoardRow[]; overlaps: Overlap[]; now: number }): string {
  const groups = Map.groupBy(rows, ({ needsPerson, project }) => (needsPerson ? 'Waiting for you' : project))
  const texts = [...groups].map(([heading, own]) => [heading, ...own.map((row) => rowText(row, now))].join('\n'))
  const unseen = rows
    .filter(({ promptsUnseen }) => promptsUnseen)
    .map(({ agent }) => `Baton cannot see the permission prompts of ${agents[agent].name} without \`baton setup\`.`)
  const warnings = [...new Set([...rows.flatMap(({ unenforced }) => unenforced), ...unseen])].map(
    (why) => `Warning: ${why}`,
  )
  return (
    [...texts, overlapLines(overlaps, process.platform).join('\n'), warnings.join('\n')].filter(Boolean).join('\n\n') ||
    'No agent is at work.'
  )
}
