import { applyEdits, format } from 'jsonc-parser'
import { parseRecord } from './damaged-line.ts'
import { textOf } from './events.ts'
import { asRecord } from './values.ts'

/** What another part of an agent sent back, without the markup that it came in. */
export interface Report {
  title: string
  /** May be empty. */
  text: string
  /** A subagent writes Markdown, and a program prints lines. */
  form: 'markdown' | 'output' | 'packet'
  failed?: boolean
}

/** A report may quote its own closing tag, so the last one counts. */
function tagged(text: string, name: string): string | undefined {
  const [opening, end] = [new RegExp(`<${name}(?:\\s[^<>]*)?>\\n*`).exec(text), text.lastIndexOf(`</${name}>`)]
  return opening && end > opening.index ? text.slice(opening.index + opening[0].length, end).trimEnd() : undefined
}

/** Laying out longer JSON takes too long. */
const longestJson = 50_000

/** A subagent may answer in JSON, which is then laid out as code. Its numbers and texts stay as they are. */
function asMarkdown(answer: string): string {
  if (answer.length > longestJson || !/^(?:\[\s*)?\{\s*"/.test(answer)) return answer
  return `\`\`\`\`json\n${applyEdits(answer, format(answer, undefined, { insertSpaces: true, tabSize: 2 }))}\n\`\`\`\``
}

function taskReport(inner: string): Report {
  const [head = ''] = inner.split('<result>', 1)
  const [result, status] = [tagged(inner, 'result'), tagged(head, 'status')]
  return {
    title: tagged(head, 'summary') ?? 'A background task ended',
    text: result ? asMarkdown(result) : (tagged(inner, 'event') ?? ''),
    form: result ? 'markdown' : 'output',
    failed: status === 'failed' || status === 'killed',
  }
}

function subagentReport(inner: string): Report {
  const { status } = parseRecord(inner) ?? {}
  const { completed, errored } = asRecord(status)
  const text = textOf(completed ?? errored ?? status ?? inner)
  return { title: errored ? 'A subagent failed' : 'A subagent reported', text, form: 'markdown', failed: !!errored }
}

function printedReport(text: string): Report {
  const streams = ['bash-stdout', 'bash-stderr', 'local-command-stdout', 'local-command-stderr']
  const printed = streams.flatMap((name) => tagged(text, name) || []).join('\n')
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours
  const plain = printed.replace(/\x1b\[[\d;]*m/g, '')
  return { title: plain ? 'The command printed' : 'The command printed nothing', text: plain, form: 'output' }
}

/** The reports in a text that neither the person nor the agent wrote. None if its markup is not known. */
export function reportsIn(text: string): Report[] {
  const start = text.replace(/^\s*(?:Another \w+ session sent a message:\s*)?/, '')
  const tag = /^<([\w-]+)[\s>]/.exec(start)?.[1] ?? ''
  if (tag === 'baton-packet') return [{ title: 'The packet that it was given', text, form: 'packet' }]
  if (/^(?:bash|local-command)-std(?:out|err)$/.test(tag)) return [printedReport(start)]
  if (start.startsWith('This session is being continued from'))
    return [{ title: 'Its summary of the conversation so far', text, form: 'markdown' }]
  if (!/notification$|^teammate-message$/.test(tag)) return []
  return start.split(new RegExp(`(?<=</${tag}>)\\s*(?=<${tag}[\\s>])`)).map((block) => {
    const inner = tagged(block, tag) ?? block
    if (tag === 'subagent_notification') return subagentReport(inner)
    if (/<(?:summary|result)>/.test(inner)) return taskReport(inner)
    const sender = /^<[^<>]* teammate_id="([^"]*)"/.exec(block)?.[1]
    return { title: sender ? `From ${sender}` : 'A notification', text: inner, form: 'markdown' }
  })
}

/** What a subagent answered, from the output of the call that started it. */
export function answerIn(output: string): Report {
  const text = tagged(output, 'task_result') ?? output.replace(/(?:\nagentId: .*)?\n<usage>[^<]*<\/usage>\s*$/, '')
  return { title: 'Its report', text, form: 'markdown' }
}
