import type { InstructionEvent, NoticeEvent } from '../events.ts'
import { type ClaudeRecord, namesAuthors, stringOr, textsOf } from './records.ts'

export type Said = InstructionEvent | NoticeEvent

/** How the harness starts what it writes itself. Only for records that do not say who wrote them. */
const harnessText = new RegExp(
  String.raw`^\s*(?:<(?:local-command-(?:stdout|stderr|caveat)|bash-std(?:out|err)|task-notification|bash-notification|agent-notification|system-reminder|teammate-message|[\w-]+-hook)\b|` +
    String.raw`\[Request interrupted|Caveat: The messages below|Operation stopped by hook:|Stop hook feedback:|Base directory for this skill:|` +
    String.raw`This session is being continued from a previous conversation|Unknown (?:slash command|skill):|Tool loaded\.$)`,
)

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

export const isHarnessText = (text: string): boolean => harnessText.test(text)
export const isInterruption = (text: string): boolean => /^\[Request interrupted by user[^\]]*\]$/.test(text)

/** The person's text without what the editor and the paste handler put around it. */
export function typedText(content: unknown): string {
  return textsOf(content)
    .map((text) => text.replace(editorContext, '').replace(paste, '$2'))
    .filter((text) => text !== '')
    .join('\n')
}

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

function authorOf({ origin, promptSource }: ClaudeRecord): 'person' | 'harness' | undefined {
  if (origin?.kind) return origin.kind === 'human' ? 'person' : 'harness'
  if (promptSource) return ['typed', 'queued', 'sdk'].includes(promptSource) ? 'person' : 'harness'
  return undefined
}

/** What a `user` record without tool results says, and whose words those are. */
export function saidIn(record: ClaudeRecord): Said | undefined {
  if (record.isMeta) return undefined
  const text = typedText(record.message?.content)
  if (text.trim() === '') return undefined
  const notice: Said = { type: 'notice', text }
  if (record.isCompactSummary) return notice
  if (stringOr(record.planContent)) return instruction('plan', record.planContent as string)
  const author = authorOf(record)
  if (author === 'harness') return notice
  // Only a custom command has its message first, and a person may well type the other order.
  const custom = text.startsWith('<command-message>')
  if (author === 'person') return (custom && slashCommand(text, false)) || instruction('prompt', text)

  const modern = namesAuthors(record.version)
  const command = slashCommand(text, custom ? false : modern || undefined)
  if (command) return command
  const shell = /^<bash-input>([\s\S]*)<\/bash-input>$/.exec(text)?.[1]
  if (shell) return instruction('shell', shell)
  const plan = planStart.exec(text)?.[1]
  if (plan) return instruction('plan', plan)
  return modern || isHarnessText(text) || text.startsWith('<command-name>') ? notice : instruction('prompt', text)
}

/** What the person typed during a tool call, for which no `user` record exists. */
export function saidMidTurn({ attachment }: ClaudeRecord): Said | undefined {
  const text = typedText(attachment?.prompt)
  if (text.trim() === '') return undefined
  const kind = attachment?.origin?.kind
  const typed = kind ? kind === 'human' : (attachment?.commandMode ?? 'prompt') === 'prompt' && !isHarnessText(text)
  return typed ? instruction('prompt', text) : { type: 'notice', text }
}
