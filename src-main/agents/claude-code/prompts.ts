import { attribute, type Origin, pictureOnly, type Said, sourceNamed } from '../authorship.ts'
import type { InstructionEvent } from '../events.ts'
import { blocksOf, type ClaudeRecord, contentTexts, namesAuthors, stringOr } from './records.ts'

/** Commands that steer the program, not the work. */
const builtIn = new Set(
  `add-dir agents bashes bug chrome clear color compact config context copy cost doctor effort exit export extra-usage
  fast feedback help hooks ide install-github-app keybindings login logout mcp memory model output-style permissions
  plugin plugins privacy-settings quit release-notes reload-plugins remote-control rename resume rewind sandbox skills
  stats status statusline tasks terminal-setup theme todos upgrade usage vim voice`.split(/\s+/),
)

const editorContext = /^(?:\s*<(ide_opened_file|ide_selection)>[\s\S]*?<\/\1>\s*)+/
const paste = /(?:\n\n)?<pasted_content id="(\w+)">\n([\s\S]*?)\n<\/pasted_content id="\1">(?:\n\n|\n$)?/g
const planStart =
  /^Implement the following plan:\s*([\s\S]*?)(?:\s*If you need specific details from before exiting[\s\S]*)?$/

export const isInterruption = (text: string): boolean => /^\[Request interrupted by user[^\]]*\]$/.test(text)

/** A prompt's pieces of text, without what the editor and the paste handler put around them. */
function partsOf(content: unknown): string[] {
  return contentTexts(content)
    .map((text) => text.replace(editorContext, '').replace(paste, '$2'))
    .filter((text) => text !== '')
}

export const typedText = (content: unknown): string => partsOf(content).join('\n')

const instruction = (kind: InstructionEvent['kind'], text: string): Said => ({ type: 'instruction', kind, text })

/** A slash command as it was typed, if the text is nothing but the tags that record one. */
export function slashCommand(text: string, isBuiltIn?: boolean): Said | undefined {
  const tags =
    /^(?:<command-(?:name|message)>[^<]*<\/command-(?:name|message)>\s*){2}(?:<command-args>([\s\S]*)<\/command-args>\s*)?$/.exec(
      text,
    )
  const name = tags && /<command-name>\/?([^<]*)</.exec(text)?.[1]
  if (!name) return undefined
  const args = tags[1] ?? ''
  if (name === 'goal' && args && args !== 'clear') return instruction('goal', args)
  const typed = args ? `/${name} ${args}` : `/${name}`
  const steersWork = name === 'plan' ? args !== '' : !(isBuiltIn ?? builtIn.has(name))
  return steersWork ? instruction('prompt', typed) : { type: 'notice', text: typed }
}

/** Undefined where the record does not say, as in older versions. */
function originOf({ origin, promptSource, entrypoint }: ClaudeRecord): Origin | undefined {
  const kind = stringOr(origin?.kind)
  if (kind && kind !== 'human')
    return /notification|continuation/.test(kind) ? 'harness' : (sourceNamed(kind) ?? 'agent')
  // Claude Code labels an app's own events as human too. Only these two sources prove that a person typed the prompt.
  if (promptSource === 'typed' || promptSource === 'queued') return 'typed'
  if (kind) return entrypoint === 'cli' && !promptSource ? 'typed' : 'turn'
  if (promptSource) return promptSource === 'sdk' ? 'turn' : 'harness'
  return undefined
}

/** A command, a shell line or an approved plan, which the CLI records in words of its own. */
function recordedAction(text: string, record: ClaudeRecord, origin: Origin | undefined): Said | undefined {
  // The CLI puts the message tag first only for a custom command. The other order could have been typed, so it proves
  // nothing.
  if (text.startsWith('<command-message>')) return slashCommand(text, false)
  if (origin === 'typed') return undefined
  const shell = /^<bash-input>([\s\S]*)<\/bash-input>$/.exec(text)?.[1]
  if (shell) return instruction('shell', shell)
  const plan = !origin && planStart.exec(text)?.[1]
  return plan ? instruction('plan', plan) : slashCommand(text, (!origin && namesAuthors(record.version)) || undefined)
}

function saidInContent(content: unknown, origin: Origin): Said[] {
  const said = attribute(partsOf(content), origin)
  const isPersons = origin === 'typed' || origin === 'turn'
  const isPicture = isPersons && blocksOf(content).some(({ type }) => type === 'image')
  return isPicture && said.every(({ type }) => type === 'notice') ? [instruction('prompt', pictureOnly)] : said
}

/** What a `user` record without tool results says, and whose words those are. `isTimed`: a timer sent it. */
export function saidIn(record: ClaudeRecord, isTimed: boolean): Said[] {
  const content = record.message?.content
  const origin = originOf(record)
  if (record.isCompactSummary) return saidInContent(content, 'harness')
  if (isTimed && origin !== 'typed') return saidInContent(content, 'timer')
  if (origin && origin !== 'typed' && origin !== 'turn')
    return record.isMeta && origin === 'harness' ? [] : saidInContent(content, origin)
  const text = typedText(content)
  // Older versions mark a channel's or a teammate's message only by its tag.
  if (record.isMeta) return /^<(?:channel|teammate-message)\b/.test(text) ? attribute([text], 'turn') : []
  if (stringOr(record.planContent)) return [instruction('plan', record.planContent as string)]
  const action = recordedAction(text, record, origin)
  if (action) return [action]
  if (origin || !namesAuthors(record.version)) return saidInContent(content, origin ?? 'turn')
  // No person wrote this, but an event or another agent's message is still worth keeping, as unsure text.
  const said = attribute(partsOf(content), 'turn')
  return said.every(({ type }) => type === 'unsure') ? said : saidInContent(content, 'harness')
}

/** What came during a tool call, for which no `user` record exists. */
export function saidMidTurn({ attachment = {}, entrypoint }: ClaudeRecord, isTimed: boolean): Said[] {
  const { prompt, origin, commandMode = 'prompt', isMeta } = attachment
  const unnamed = commandMode === 'prompt' && !isMeta ? 'turn' : 'harness'
  const named = originOf({ origin, entrypoint })
  return saidInContent(prompt, isTimed && named !== 'typed' ? 'timer' : (named ?? unnamed))
}

const declinedQuestions =
  /^The user (?:wants to clarify these questions|has indicated they have provided enough answers)/
const adviceToModel = /\s*Note: The user's next message may contain a correction[\s\S]*$/

/**
 * The person's own words in the feedback on a rejected call. When a question is declined, the CLI writes the text
 * itself, around any answers given.
 */
export function saidInFeedback(text: string): Said[] {
  if (declinedQuestions.test(text)) {
    return [...text.matchAll(/^- "(.*)"\n +Answer: (.+)$/gm)].map(([, question, answer = '']) => ({
      type: 'instruction',
      kind: 'answer',
      text: answer,
      question,
    }))
  }
  const typed = text.replace(adviceToModel, '')
  return typed === '' ? [] : [instruction('feedback', typed)]
}

/** Text beside the result of a call that was approved. */
export function saidOnApproval(text: string): Said[] {
  return attribute([text], 'turn').flatMap((said) => {
    if (said.type === 'notice') return []
    return said.type === 'instruction' ? instruction('feedback', said.text) : said
  })
}
