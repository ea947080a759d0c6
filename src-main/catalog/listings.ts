import { anyAgentName } from '../agents/index.ts'
import { clip, oneLine } from '../system/text.ts'
import type { Excerpt, Hit, Session, ShownEntry } from './session.ts'

/** Entries other than the one asked for are cut to this many characters. */
const neighbourLength = 1200

/** The shortest starts, of at least 8 characters, that tell these ids apart. */
function shortIds(ids: string[]): Map<string, string> {
  const sorted = ids.toSorted()
  const lengthAgainst = (id: string, other = ''): number => {
    let length = 8
    while (length < id.length && other.startsWith(id.slice(0, length))) length++
    return length
  }
  return new Map(
    sorted.map((id, at) => [
      id,
      id.slice(0, Math.max(lengthAgainst(id, sorted[at - 1]), lengthAgainst(id, sorted[at + 1]))),
    ]),
  )
}

export function sessionsText(sessions: Session[]): string {
  if (sessions.length === 0) return `No sessions yet. Baton lists any that you start in ${anyAgentName()}.`
  const short = shortIds(sessions.map(({ id }) => id))
  const byAgent = Map.groupBy(sessions, ({ agent }) => agent)
  const inSeveral = [...byAgent.values()].some((own) => new Set(own.flatMap(({ profile }) => profile ?? [])).size > 1)
  const rows = sessions.map(({ id, agent, profile, status, kept, updatedAt, cwd, title }) => [
    short.get(id) ?? id,
    agent,
    ...(inSeveral ? [profile ?? ''] : []),
    kept ? 'kept by Baton' : status,
    `${updatedAt.slice(0, 16).replace('T', ' ')}Z`,
    clip(oneLine(cwd.split(/[\\/]/).at(-1) ?? ''), 24),
    clip(title ?? '', 60),
  ])
  rows.unshift(['SESSION', 'AGENT', ...(inSeveral ? ['PROFILE'] : []), 'STATUS', 'UPDATED', 'FOLDER', 'TITLE'])
  const widths = rows.reduce((most, row) => row.map((cell, column) => Math.max(cell.length, most[column] ?? 0)), [0])
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n')
}

const speakers: Record<Hit['kind'], string> = {
  title: 'title',
  folder: 'folder',
  branch: 'branch',
  file: 'changed',
  instruction: 'person',
  reply: 'agent',
  call: 'tool',
  unsure: 'unsure',
  notice: 'notice',
  compaction: 'compaction',
}

export function hitsText(hits: Hit[], limit: number): string {
  if (hits.length === 0)
    return 'Nothing found. With --session, a search also finds parts of words, and tool input and output.'
  const groups = [...Map.groupBy(hits, ({ session }) => session)].map(([session, found]) => {
    const [{ title, agent, cwd, branch, updatedAt }] = found as [Hit]
    const lines = found.map(
      ({ ref, time, kind, excerpt, abandoned }) =>
        `  [${ref}] ${time.slice(0, 10)} ${speakers[kind]}${abandoned ? ' (rewound)' : ''}: ${excerpt}`,
    )
    const about = `  ${agent} in ${oneLine(cwd)}${branch ? ` (${oneLine(branch)})` : ''}, last active ${updatedAt.slice(0, 10)}`
    return [`${session}  ${title ?? ''}`, about, ...lines].join('\n')
  })
  const more = hits.length >= limit ? ' There may be more: raise --limit.' : ''
  return `${groups.join('\n\n')}\n\nRead around a hit with: baton show SESSION --at REF.${more}`
}

function entryText(entry: ShownEntry, whole: boolean): string {
  const body = (text: string | undefined): string[] => {
    if (!text) return []
    const cut =
      whole || text.length <= neighbourLength ? text : `${clip(text, neighbourLength)}\n(all of it: --at ${entry.ref})`
    return [cut.trimEnd().replace(/^/gm, '  ')]
  }
  const head = `[${entry.ref}] ${entry.by ? 'subagent, ' : ''}${speakers[entry.type]}${entry.abandoned ? ' (rewound)' : ''}`
  if (entry.type === 'compaction') return head
  if (entry.type === 'instruction') {
    const asked = entry.question ? ` to "${oneLine(entry.question)}"` : ''
    return [`${head}${entry.kind === 'prompt' ? '' : `, ${entry.kind}${asked}`}`, ...body(entry.text)].join('\n')
  }
  if (entry.type !== 'call') return [head, ...body(entry.text)].join('\n')
  const input = entry.input ?? entry.command ?? entry.files?.join('\n') ?? entry.subject
  const output = entry.output ? ['output:', ...body(entry.output)] : []
  return [`${head} ${oneLine(entry.tool)}: ${entry.outcome ?? 'unknown'}`, ...body(input), ...output].join('\n')
}

export function excerptText({ entries, first, total }: Excerpt, at: string): string {
  if (entries.length === 0) return 'The transcript has no entries yet.'
  const texts = entries.map((entry) => entryText(entry, entry.ref === at))
  return `${texts.join('\n\n')}\n\nEntries ${first} to ${first + entries.length - 1} of ${total}.`
}
