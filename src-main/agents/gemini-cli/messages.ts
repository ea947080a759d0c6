import { attribute, pictureOnly } from '../authorship.ts'
import type { JsonRecord } from '../damaged-line.ts'
import type { Ending, Event } from '../events.ts'
import { limitEnding, tellsOfLimit } from '../limits.ts'
import { asNumber, asRecord, asRecords, asText, asTime, textsOf } from '../values.ts'
import { eventsOfCall } from './calls.ts'

export interface GeminiContext {
  /** A subagent's prompts are its parent's, not a person's. */
  isSubagent: boolean
  /** What the person is known to have typed in this session. Headless prompts are missing from it. */
  typed: Set<string>
  /** The last prompt that was taken for the person's. */
  lastPrompt?: string
  detail: boolean
}

export const isSnapshot = (text: string): boolean =>
  /^\s*(?:<scratchpad>.*?<\/scratchpad>\s*)?<state_snapshot>/s.test(text)

const shellLine = /^I ran the following shell command:\n```sh\n(.*?)\n```\n\nThis produced/s
const steering = /^User (?:steering update|hints):\n<user_input>\n(.*)\n<\/user_input>/s
const harness =
  /^(?:<session_context>|This is the Gemini CLI\. We are setting up|(?:System: )?Please continue\.$|System: Potential loop|Background execution update:)/

/** The text of a prompt, without what hooks and `@` mentions added to it. */
function promptIn(content: unknown): string {
  const parts = textsOf(content)
  const mentions = parts.findIndex((part) => part.startsWith('\n--- Content from referenced files'))
  return (mentions < 0 ? parts : parts.slice(0, mentions))
    .map((part) => part.replace(/^<hook_context>.*?<\/hook_context>\s*/s, ''))
    .filter(Boolean)
    .join('\n')
}

function userEvents(message: JsonRecord, setting: GeminiContext, time: number | undefined): Event[] {
  const sent = promptIn(message.content)
  const text = message.displayContent ? promptIn(message.displayContent) : sent
  const notice: Event[] = sent ? [{ type: 'notice', text: sent, time }] : []
  if (setting.isSubagent) return notice
  const hint = textsOf(message.content).flatMap((part) => steering.exec(part)?.[1] ?? [])
  if (hint.length > 0) return hint.map((text) => ({ type: 'instruction', kind: 'prompt', text, time }))
  if (asRecords(message.content).some((part) => part.functionResponse)) return []
  // When a hook makes the agent go on, its reason is sent under the display text of the prompt before.
  const isHookReason = text === setting.lastPrompt && !/^\/|@/.test(text) && !sent.includes(text)
  if (
    !text &&
    asRecords(message.content).some((part) => asText(asRecord(part.inlineData).mimeType).startsWith('image/'))
  )
    return [{ type: 'instruction', kind: 'prompt', text: pictureOnly, time }]
  if (!text || isHookReason) return notice
  const isTyped = setting.typed.has(text.trim())
  if (!isTyped) {
    if (isSnapshot(text))
      return [
        { type: 'compaction', time },
        { type: 'summary', text },
      ]
    if (harness.test(text)) return []
    const command = shellLine.exec(text)?.[1]?.replace(/\\([\\`])/g, '$1')
    if (command) return [{ type: 'instruction', kind: 'shell', text: command, time }]
  }
  setting.lastPrompt = text
  return attribute([text], isTyped ? 'typed' : 'turn').map((said) => ({ ...said, time }))
}

const ended = (ending: Ending): Event => ({ type: 'ending', ending })

function modelEvents(message: JsonRecord, { detail }: GeminiContext, time: number | undefined): Event[] {
  const spoken =
    typeof message.content === 'string' ? message.content : asRecords(message.content).filter((part) => !part.thought)
  const text = textsOf(spoken).join('')
  if (text.startsWith('[The previous response was interrupted')) return []
  const calls = asRecords(message.toolCalls)
  const tokens = asRecord(message.tokens)
  const contextTokens = asNumber(tokens.input)
  const events: Event[] = []
  if (asText(message.model)) events.push({ type: 'about', model: asText(message.model) })
  if (contextTokens)
    events.push({ type: 'usage', contextTokens, tokens: asNumber(tokens.total) ?? contextTokens, time })
  if (text.trim()) events.push({ type: 'reply', text, time })
  events.push(...calls.flatMap((call) => eventsOfCall(call, time, detail)))
  if (calls.length === 0 ? text.trim() : calls.at(-1)?.name === 'complete_task')
    events.push(ended({ kind: 'answered' }))
  return events
}

function endingOfError(message: string, time: number | undefined): Ending {
  if (tellsOfLimit(message)) return limitEnding(message, time)
  return { kind: /\b429\b|rate limit|RESOURCE_EXHAUSTED|high demand/i.test(message) ? 'throttled' : 'error', message }
}

export function eventsOfMessage(message: JsonRecord, setting: GeminiContext): Event[] {
  const time = asTime(message.timestamp)
  if (message.type === 'user') return userEvents(message, setting, time)
  if (message.type === 'gemini') return modelEvents(message, setting, time)
  const text = textsOf(message.content).join('')
  if (message.type === 'error') return [ended(endingOfError(text, time))]
  return text === 'Request cancelled.' ? [ended({ kind: 'interrupted' })] : []
}
