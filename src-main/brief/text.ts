import { unsureLabels } from '../agents/events.ts'
import { clip, count, oneLine, printable } from '../system/text.ts'
import type { Brief, Check, Ending, GitState, Instruction } from './brief.ts'
import { fitInstructions, fitWhole } from './fit.ts'

const defaultBudget = 2000

interface Section {
  heading: string
  items: string[]
  /** How many there are, if more than could ever be shown. */
  total?: number
  /** Items share a line. */
  inline?: boolean
}

const bytesOf = (text: string): number => Buffer.byteLength(printable(text))
const short = (text: string, length: number): string => clip(oneLine(clip(text, 4 * length)), length)

const endings: Record<Ending['kind'], string> = {
  answered: 'after a reply',
  'mid-turn': 'in the middle of a turn',
  interrupted: 'at an interruption',
  'usage-limit': 'at a usage limit',
  throttled: 'at a passing throttle',
  error: 'at an error',
}

/** Such as "npm test passed, 3 files edited since". */
export function checkText({ step, folder, outcome, editedSince }: Check): string {
  const since = editedSince.length > 0 ? `${count(editedSince.length, 'file')} edited since` : 'no edits recorded since'
  return `${short(step, 80)}${folder && ` in ${short(folder, 60)}`} ${outcome === 'unknown' ? 'ran with an unknown outcome' : outcome}, ${since}`
}

/** Later lines are indented, so that no text can pass for another instruction or a heading. */
export function instructionText({ ref, kind, text, question, inheritedFrom }: Instruction): string {
  const label = question ? `answer to "${short(question, 80)}": ` : kind === 'plan' ? 'approved plan: ' : `${kind}: `
  const inherited = inheritedFrom ? `(inherited from ${inheritedFrom.slice(0, 13)}) ` : ''
  return `[${ref}] ${inherited}${kind === 'prompt' ? '' : label}${text.trimEnd().replace(/\r?\n(?=[^\n])/g, '\n  ')}`
}

function headOf(brief: Brief): string[] {
  const { ending, contextTokens, compactions, skippedLines } = brief
  const resets = ending.resetsAt ? ` (resets ${new Date(ending.resetsAt).toISOString().slice(0, 16)}Z)` : ''
  const state = [
    `Stops ${endings[ending.kind]}${resets}`,
    contextTokens !== null && `${contextTokens} tokens in context`,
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
    { heading: 'Checks', items: brief.checks.map((check) => `[${check.ref}] ${checkText(check)}`).reverse() },
    { heading: 'Files changed', inline: true, items: brief.filesChanged },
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
      total: commands.length,
      items: commands
        .slice(0, budget / 10)
        .map(({ ref, command, outcome }) => `[${ref}] ${outcome}: ${short(command, 100)}`),
    },
  ].filter(({ items }) => items.length > 0)
}

function sectionText({ heading, items, inline, total = items.length }: Section, shown: number): string {
  const list = [...items.slice(0, shown), ...(shown < total ? [`(${total - shown} more)`] : [])]
  return inline ? `\n\n${heading}: ${list.map(oneLine).join(', ')}` : `\n\n${heading}:\n${list.join('\n')}`
}

/** A few items of each section, then more of each in turn, for as long as they fit. */
function fitSections(sections: Section[], room: number): { text: string; whole: boolean } {
  const shown = sections.map(() => 0)
  const texts = sections.map(() => '')
  let left = room
  for (let growing = true; growing; ) {
    growing = false
    for (const [index, section] of sections.entries()) {
      const before = shown[index] ?? 0
      for (const step of before < section.items.length ? [Math.max(3, before), 1] : []) {
        const text = sectionText(section, before + step)
        const more = bytesOf(text) - bytesOf(texts[index] ?? '')
        if (more > left) continue
        left -= more
        texts[index] = text
        shown[index] = before + step
        growing = true
        break
      }
    }
  }
  return { text: texts.join(''), whole: sections.every(({ items }, index) => (shown[index] ?? 0) >= items.length) }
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
  const [title, place, state] = headOf(brief)
  const head = budget < 800 ? `${brief.agent} session ${brief.id}. ${state}` : `${title}\n${place}\n${state}`
  const heading = all.length > 0 ? "\n\nThe person's instructions:" : ''
  const sections = sectionsOf(brief, git, budget)
  const size = (instruction: Instruction): number => bytesOf(instructionText(instruction)) + 1
  const footer = (what: string): string => `\n\nCut: ${what}. All of it: baton brief ${brief.id.slice(0, 13)} --json`

  function compose(room: number): { text: string; left: number; shortened: number; whole: boolean } {
    // The rest yields to instructions that all fit. Where they do not anyway, it keeps a share.
    const share = fitWhole(all, room, size) || budget < 800 ? 0 : bytesOf(fitSections(sections, room * 0.3).text)
    const fitted = fitInstructions(all, room - share, size)
    const words = fitted.map((instruction) => `\n${instructionText(instruction)}`).join('')
    const rest = fitSections(sections, room - bytesOf(words))
    const shortened = fitted.filter(({ cut }) => cut).length
    return { text: head + heading + words + rest.text, left: all.length - fitted.length, shortened, whole: rest.whole }
  }

  const describe = (left: number, shortened: number): string =>
    left + shortened === 0 ? 'some details' : `${count(left, 'instruction')} left out, ${shortened} shortened (…)`
  const room = budget - 1 - bytesOf(head + heading)
  const uncut = fitWhole(all, room, size) ? compose(room) : undefined
  if (uncut?.whole) return clipBytes(printable(uncut.text), budget - 1)
  const { text, left, shortened } = compose(room - bytesOf(footer(describe(all.length, all.length))))
  return clipBytes(printable(text + footer(describe(left, shortened))), budget - 1)
}
