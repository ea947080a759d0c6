import { attribute, type Origin, type Said } from '../authorship.ts'
import { parseRecord } from '../damaged-line.ts'
import { asList, asRecords, asText } from '../values.ts'
import { readPasted } from './pasted.ts'

/** Codex's apps put their context first, under headings or in tags, and what was typed after the last such line. */
const request = /^(\s*(?:# |<[a-z]).*\n)## My request(?: for Codex)?:[ \t]*(?:\r?\n|$)(.*)$/s

/** Context that only describes the screen. Other kinds, such as review comments, say what the request is about. */
const ambientHeading = /^# (?:Context from my IDE setup|Files (?:mentioned|pasted) by the user|In app browser):/

const answer = (text: string, question: string): Said[] =>
  text ? [{ type: 'instruction', kind: 'answer', text, question }] : []

const chosen = (value: unknown): string => asText(value) || asList(value).map(asText).join(', ')

function answersIn(text: string): Said[] {
  const list = /^\s*<send_user_message_question_reply>(.*)<\/send_user_message_question_reply>\s*$/s.exec(text)?.[1]
  const replies = list ? asRecords(parseRecord(`{"replies":${list}}`)?.replies) : []
  return replies.flatMap((reply) => answer(chosen(reply.answer), asText(reply.question)))
}

function contextOf(text: string, isAllThereIs: boolean): Said {
  const headings = text.match(/^# .*:/gm) ?? []
  const isAmbient = !isAllThereIs && headings.length > 0 && headings.every((heading) => ambientHeading.test(heading))
  return isAmbient ? { type: 'notice', text } : { type: 'unsure', source: 'markup', text }
}

/**
 * What a user message says, and whose words those are. `proposed` is the plan that the agent last put forward, and
 * `store` is Codex's folder.
 */
export function saidInMessage(parts: string[], origin: Origin, proposed?: string, store?: string): Said[] {
  if (origin !== 'turn') return attribute(parts, origin)
  const whole = parts.join('\n')
  if (/^Automation: .*\nAutomation ID: /.test(whole)) return attribute(parts, 'timer')
  const [, context, typed] = request.exec(whole) ?? []
  const text = typed?.trim() ?? whole
  const pasted = context ? readPasted(store, context) : []
  const added = context ? [contextOf(context.trim(), text === '' && pasted.length === 0)] : []
  if (pasted.length > 0) return [...added, ...attribute([...pasted, text].filter(Boolean), 'typed')]
  const plan = text === 'Implement the plan.' ? proposed : /^PLEASE IMPLEMENT THIS PLAN:\s*(.+)$/s.exec(text)?.[1]
  if (plan) return [...added, { type: 'instruction', kind: 'plan', text: plan }]
  const answers = answersIn(text)
  return [...added, ...(answers.length > 0 ? answers : attribute(context ? [text] : parts, origin))]
}
