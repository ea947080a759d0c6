import type { GitState, SessionRecord } from '../../record/record.ts'
import { count } from '../../system/text.ts'
import type { Brief } from '../brief.ts'
import { inLine, line, quotation } from '../quoting.ts'
import type { Passage } from '../select.ts'
import type { Commit, PacketSource } from './source.ts'

export const stateHeading = '\n\n## What exists now'
const under = (heading: string): string[] => [stateHeading, `\n\n${heading}:`]
const list = (heading: string, items: string[]): Passage[] => {
  const headings = under(heading)
  return items.map((item) => line(headings, () => inLine(item, 300), true))
}
const bullets = <Item>(heading: string, items: Item[], word: (item: Item) => string): Passage[] => {
  const headings = under(heading)
  return items.map((item) => line(headings, () => `- ${word(item)}`))
}

function branchSentence({ cwd, branch }: Brief, git: GitState): string {
  const folder = `Its folder is ${cwd}`
  if (!git.head)
    return `${folder}${branch && branch !== 'HEAD' ? `, and its record ends on the branch ${branch}` : ''}.`
  const isClean = Object.values(git.dirty).every(({ length }) => length === 0)
  return `${folder}, on ${git.branch ? `the branch ${git.branch}` : 'no branch'} at ${git.head.slice(0, 7)}${isClean ? ', with nothing uncommitted' : ''}.`
}

function commitText({ sha, subject, pushed, pushFollowed, bySubagent, isOnRecord }: Commit): string {
  const byRecord = pushFollowed ? 'a push followed' : 'no push on record'
  const where = pushed === null ? byRecord : pushed ? 'pushed' : 'not pushed'
  const author = !isOnRecord ? '; made while it worked, by whom is not on record' : bySubagent ? '; by a subagent' : ''
  return `${inLine([sha, subject].filter(Boolean).join(' '), 140)} (${where}${author})`
}

function duration(ms: number): string {
  const minutes = Math.round(ms / 60_000)
  if (minutes < 120) return count(Math.max(1, minutes), 'minute')
  return minutes < 2880 ? count(Math.round(minutes / 60), 'hour') : count(Math.round(minutes / 1440), 'day')
}

function todoText(
  { text, status, ref, time }: SessionRecord['openTodos'][number],
  { instructions, lastActiveAt }: Brief,
): string {
  const requests = instructions.filter((one) => one.kind === 'prompt' && Number(one.ref) > Number(ref)).length
  const age = [
    time && lastActiveAt && duration(lastActiveAt - time),
    requests > 0 && count(requests, 'request'),
  ].filter(Boolean)
  const state = status === 'in_progress' ? 'in progress' : 'pending'
  return `${inLine(text, 200)} (${state}${ref && age.length > 0 ? `; last changed ${age.join(' and ')} before the end` : ''})`
}

export interface StatePassages {
  /** Where the work is, and how the repository has moved since. */
  place: Passage[]
  /** Lists, each with what is most needed first. */
  lists: Passage[][]
  plan: Passage[]
}

export function stateOf(
  { brief, git, record, commits, warnings }: PacketSource,
  plan: string | undefined,
): StatePassages {
  const { own, others, unknown } = git.dirty
  const sentences = brief.cwd ? [branchSentence(brief, git), ...warnings] : []
  return {
    place: sentences.map((text) => line([stateHeading], () => inLine(text, 600))),
    lists: [
      bullets(
        git.head
          ? 'Its commits, latest first'
          : 'Its commits, latest first, as far as its record shows. The list may be incomplete',
        commits.toReversed(),
        commitText,
      ),
      list('Pull requests and issues', record.links.toReversed()),
      bullets(
        'Started in the background, with no end on record',
        record.jobs.toReversed().slice(0, 8),
        ({ ref, command }) => `[${ref}] \`${inLine(command, 240)}\``,
      ),
      bullets('Open todos, which may be out of date', record.openTodos, (todo) => todoText(todo, brief)),
      list("Uncommitted, and this session's", own),
      list(
        "Uncommitted, and another session's: do not stage",
        others.map(({ path }) => path),
      ),
      list('Uncommitted, by whom is unknown', unknown),
    ],
    plan:
      plan === undefined
        ? []
        : [quotation([stateHeading, ''], '\nThe plan that the agent wrote and the person approved:', plan, 0.8)],
  }
}
