import { unsureLabels } from '../agents/events.ts'
import type { Check, Ending, GitState, Instruction } from '../record/record.ts'
import { clip, count, oneLine, printable } from '../system/text.ts'
import type { Brief } from './brief.ts'
import { instructionPassage, isRequest, wantProhibitions, wantRequest } from './instructions.ts'
import { inPasses, type Passage, type Queue, Selection, whole } from './select.ts'
import { gap } from './shorten.ts'

const defaultBudget = 2000

interface Section {
  heading: string
  items: string[]
  /** Items share a line. */
  inline?: boolean
}

const bytesOf = (text: string): number => Buffer.byteLength(printable(text))
const short = (text: string, length: number): string => clip(oneLine(clip(text, 4 * length)), length)

export const endingWords: Record<Ending['kind'], string> = {
  answered: 'after a reply',
  'mid-turn': 'in the middle of a turn',
  interrupted: 'at an interruption',
  'usage-limit': 'at a usage limit',
  throttled: 'at a passing throttle',
  error: 'at an error',
}

/** Such as "npm test passed, 3 files edited since". */
function formatCheck({ step, folder, outcome, editedSince, possiblyChangedBy }: Check): string {
  const unedited = possiblyChangedBy
    ? `possibly stale after ${short(possiblyChangedBy, 40)}`
    : 'no edits recorded since'
  const since = editedSince.length > 0 ? `${count(editedSince.length, 'file')} edited since` : unedited
  return `${short(step, 80)}${folder && ` in ${short(folder, 60)}`} ${outcome === 'unknown' ? 'ran with an unknown outcome' : outcome}, ${since}`
}

/** Later lines are indented, so that no text can pass for another instruction or a heading. */
function instructionText({ ref, kind, text, question, inheritedFrom, unseen }: Instruction): string {
  const label = question ? `answer to "${short(question, 80)}": ` : kind === 'plan' ? 'approved plan: ' : `${kind}: `
  const inherited = inheritedFrom ? `(inherited from ${inheritedFrom.slice(0, 13)}) ` : ''
  return `[${ref}] ${inherited}${unseen ? '(not yet seen by the agent) ' : ''}${kind === 'prompt' ? '' : label}${text.trimEnd().replace(/\r?\n(?=[^\n])/g, '\n  ')}`
}

function headOf(brief: Brief): string[] {
  const { ending, contextTokens, compactions, skippedLines } = brief
  const resets = ending.resetsAt ? ` (resets ${new Date(ending.resetsAt).toISOString().slice(0, 16)}Z)` : ''
  const state = [
    `Stops ${endingWords[ending.kind]}${resets}`,
    contextTokens !== null && `${contextTokens} tokens in context`,
    brief.subagentsRunning > 0 && `${count(brief.subagentsRunning, 'subagent')} yet to report`,
    compactions > 0 && count(compactions, 'compaction'),
    skippedLines > 0 && `${count(skippedLines, 'damaged line')} skipped`,
  ]
  return [
    `# ${short(brief.title ?? 'Untitled', 60)}`,
    `${brief.agent} session ${brief.id} in ${short(brief.cwd, 120)}${brief.branch ? ` (${short(brief.branch, 60)})` : ''}`,
    `${state.filter(Boolean).join(', ')}.`,
  ]
}

function gitSections({ branch, head, dirty }: GitState): Section[] {
  return [
    { heading: 'Git now', inline: true, items: head ? [`${branch ?? 'detached'} at ${head.slice(0, 7)}`] : [] },
    { heading: 'Uncommitted, by this session', inline: true, items: dirty.own },
    {
      heading: 'Uncommitted, by another session',
      inline: true,
      items: dirty.others.map(({ path, session }) => `${path} (${session.slice(0, 8)})`),
    },
    { heading: 'Uncommitted, author unknown', inline: true, items: dirty.unknown },
  ]
}

/** The most needed first, and the same within each. */
function sectionsOf(brief: Brief, git: GitState | undefined, budget: number): Section[] {
  const { lastReply } = brief
  const replyLength = Math.max(160, Math.floor(budget / 8))
  const checked = new Set(brief.checks.map(({ command }) => command))
  const commands = brief.commands.filter(({ command }) => !checked.has(command)).reverse()
  return [
    {
      heading: 'Prompts that the person may not have written, latest first',
      items: brief.unsure
        .map(({ ref, source, text }) => `[${ref}] ${unsureLabels[source]}: ${short(text, replyLength)}`)
        .reverse(),
    },
    {
      heading: 'Open todos',
      items: brief.todos
        .filter(({ status }) => status !== 'completed')
        .map(({ text, status }) => `- ${short(text, 160)}${status === 'in_progress' ? ' (in progress)' : ''}`),
    },
    { heading: 'Checks', items: brief.checks.map((check) => `[${check.ref}] ${formatCheck(check)}`).reverse() },
    {
      heading: 'Files changed',
      inline: true,
      items: [...new Set([...brief.filesChanged, ...brief.filesChangedByShell])],
    },
    {
      heading: "The agent's last reply",
      items: lastReply ? [`[${lastReply.ref}] ${short(lastReply.text, replyLength)}`] : [],
    },
    ...(git ? gitSections(git) : []),
    { heading: 'Commits', inline: true, items: brief.commits.map(({ sha }) => sha.slice(0, 7)).reverse() },
    {
      heading: 'Subagents',
      items: brief.subagents.map(({ id, description, filesChanged, commands: run }) => {
        const files = filesChanged.length > 0 ? `changed ${short(filesChanged.join(', '), 160)}` : 'changed no files'
        return `- ${short(description ?? id, 60)}: ${files}; ran ${count(run.length, 'command')}`
      }),
    },
    {
      heading: 'Other commands, latest first',
      items: commands
        .slice(0, budget / 10)
        .map(({ ref, command, outcome }) => `[${ref}] ${outcome}: ${short(command, 100)}`),
    },
  ].filter(({ items }) => items.length > 0)
}

function passagesOf({ heading, items, inline }: Section): Passage[] {
  const headings = [`\n\n${heading}:`]
  return items.map((item) => ({ headings, inline, length: 0, render: () => (inline ? oneLine(item) : item) }))
}

function clipBytes(text: string, bytes: number): string {
  let clipped = clip(text, bytes)
  while (clipped !== '' && bytesOf(clipped) > bytes)
    clipped = clipped.length > 1 ? clip(clipped, clipped.length - 1) : ''
  return clipped
}

/** The brief as plain text that, with a final newline, takes at most `budget` bytes. It says what it had to cut. */
export function briefText(
  brief: Brief,
  { budget = defaultBudget, git }: { budget?: number; git?: GitState } = {},
): string {
  const all = brief.instructions
  const [title, place, stop] = headOf(brief)
  const head = budget < 800 ? `${brief.agent} session ${brief.id}. ${stop}` : `${title}\n${place}\n${stop}`
  const said = all.map((instruction) =>
    instructionPassage(instruction, ["\n\nThe person's instructions:"], (pieces) =>
      instructionText({ ...instruction, text: pieces.map((piece) => piece ?? gap).join(' ') }),
    ),
  )
  const sections = sectionsOf(brief, git, budget).map(passagesOf)
  const passages = [...said, ...sections.flat()]
  const requests = said.filter(({ instruction }) => isRequest(instruction))
  const state = (limit: number): Queue[] => sections.map((section) => ({ wants: inPasses(section, whole), limit }))

  function select(room: number): Selection {
    const wantAll = { wants: inPasses(said.toReversed(), whole) }
    // If all instructions fit, they take priority over everything else. If they cannot all fit anyway, the rest keeps a
    // share.
    if (new Selection([[wantAll]], room, bytesOf).isWhole(said))
      return new Selection([[{ wants: inPasses(said, whole) }], state(whole)], room, bytesOf)
    const ends = [...wantRequest(requests[0] ?? said[0], room * 0.15), ...wantRequest(requests.at(-1), room * 0.1)]
    const rounds = [
      [{ wants: ends }],
      [{ wants: wantProhibitions(said, room * 0.15), limit: room * 0.3 }],
      budget < 800 ? [] : state(1).slice(0, 4),
      [{ wants: inPasses(said.toReversed(), room * 0.2, whole), weight: 3 * sections.length }, ...state(whole)],
    ]
    return new Selection(rounds, room, bytesOf)
  }

  const footer = ({ leftOut, shortened }: { leftOut: number; shortened: number }, details: number): string => {
    const words = leftOut + shortened > 0 && `${count(leftOut, 'instruction')} left out, ${shortened} shortened ${gap}`
    const what = [words, details > 0 && count(details, 'detail')].filter(Boolean).join(', ')
    return `\n\nCut: ${what}. All of it: baton brief ${brief.id.slice(0, 13)} --json`
  }
  const room = budget - 1 - bytesOf(head)
  const uncut = select(room)
  if (uncut.isWhole(passages)) return clipBytes(printable(head + uncut.text(passages)), budget - 1)
  const cut = select(room - bytesOf(footer({ leftOut: all.length + 2, shortened: all.length }, passages.length)))
  return clipBytes(
    printable(head + cut.text(passages) + footer(cut.cuts(said), cut.cuts(sections.flat()).leftOut)),
    budget - 1,
  )
}
