import { parseRecord } from './damaged-line.ts'
import type { InstructionEvent, NoticeEvent, UnsureEvent } from './events.ts'

/** One piece of a prompt, sorted by author: the person, possibly the person, or someone else. */
export type Said = InstructionEvent | UnsureEvent | NoticeEvent

/**
 * What the record says about who wrote a prompt. `typed` proves that the person did. `turn` means only that it came as
 * a user message, which apps and plugins send too.
 */
export type Origin = 'typed' | 'turn' | 'harness' | UnsureEvent['source']

/** The placeholder for a prompt that held only a picture. */
export const pictureOnly = '[a picture, with no text]'

/** Tags in which an agent or an editor adds context to a prompt. */
const contextTag =
  /^(?:system[-_]reminder|ide_\w+|(?:hook|session|environment)_context|in-app-browser-context|user_instructions)$/

/**
 * The openings of text that agent programs insert as user messages. All agents share the list, since each can import
 * another's session.
 */
const harnessText = new RegExp(
  String.raw`^\s*(?:<(?:local-command-(?:stdout|stderr|caveat)|command-name|bash-std(?:out|err)|(?:task|bash|agent|subagent)[-_]notification|turn_aborted|[\w-]+-hook)[\s>]|` +
    String.raw`\[Request interrupted|Caveat: The messages below|Operation stopped by hook:|Stop hook feedback:|Base directory for this skill:|` +
    String.raw`This session is being continued from a previous conversation|Unknown (?:slash command|skill):|Tool loaded\.$|` +
    String.raw`\{"task_id":.*"task_type":"\w+"\}\s*$)`,
)

/** A flag that a plugin leaves in the prompts that it writes, such as `<!-- INTERNAL_INITIATOR -->`. */
const machineFlag = /^\s*\[SYSTEM [A-Z]{4}|(?:^|\n)<!-- [A-Z]+(?:_[A-Z]+)+ -->\s*$/

/** The line that Claude Code puts above a message from a peer. */
const peerBanner = /^\s*Another \w+ session sent a message:[ \t]*(?:\r?\n|<)/

export const isHarnessText = (text: string): boolean => harnessText.test(text)

/** Tells a sender's kind from its name: a tag's, or the one that a record gives. */
export function sourceNamed(name: string): UnsureEvent['source'] | undefined {
  if (/channel/.test(name)) return 'channel'
  if (/schedul|heartbeat|automation|cron|timer|wake/.test(name)) return 'timer'
  if (/delegation|thread|cross.session/.test(name)) return 'thread'
  return /agent|teammate|peer|coordinator/.test(name) ? 'agent' : undefined
}

interface Block {
  tag: string
  text: string
}

/** A packet's envelope is judged by its hash, later. */
const isBlockTag = (tag: string | undefined): tag is string => tag !== undefined && tag !== 'baton-packet'

function blockAtStart(text: string): Block | undefined {
  const [opening = '', tag] = /^<([A-Za-z][\w:.-]*)(?:\s[^<>]*)?>/.exec(text) ?? []
  if (!isBlockTag(tag)) return undefined
  if (opening.endsWith('/>')) return { tag, text: opening }
  const closing = `</${tag}>`
  // An event may quote a stranger, who could close the tag early to pass for the person.
  const end = contextTag.test(tag) ? text.indexOf(closing) : text.lastIndexOf(closing)
  return end < 0 ? undefined : { tag, text: text.slice(0, end + closing.length) }
}

function blockAtEnd(text: string): Block | undefined {
  const tag = /<\/([A-Za-z][\w:.-]*)>$/.exec(text.slice(-100))?.[1]
  if (!isBlockTag(tag)) return undefined
  const line = `\n<${tag}`
  const start = contextTag.test(tag) ? text.lastIndexOf(line) : text.indexOf(line)
  return start < 0 ? undefined : { tag, text: text.slice(start + 1) }
}

/** People put `<div>` or `<error>` beside their words. Programs name their tags with a hyphen or an underscore. */
const isProgramTag = (tag: string): boolean => /[-_]/.test(tag) || tag === 'channel' || tag === 'heartbeat'

/**
 * Splits a prompt into the blocks of markup at its edges and the words between them. If no words remain, every block
 * counts as a program's.
 */
function peel(text: string): { blocks: Block[]; words: string } {
  const blocks: Block[] = []
  let rest = text.trim()
  let kept: { count: number; rest: string } | undefined
  for (let block = blockAtStart(rest); block; block = blockAtStart(rest)) {
    const after = rest.slice(block.text.length)
    const isAdded = contextTag.test(block.tag) || (isProgramTag(block.tag) && /^[ \t]*\r?\n/.test(after))
    if (!isAdded) kept ??= { count: blocks.length, rest }
    blocks.push(block)
    rest = after.trimStart()
  }
  if (rest === '') return { blocks, words: '' }
  if (kept) [blocks.length, rest] = [kept.count, kept.rest]
  const trailing: Block[] = []
  for (let block = blockAtEnd(rest); block && isProgramTag(block.tag); block = blockAtEnd(rest)) {
    trailing.push(block)
    rest = rest.slice(0, -block.text.length).trimEnd()
  }
  const all = blocks.concat(trailing.reverse())
  return { blocks: all, words: all.length > 0 ? rest : text }
}

const isJson = (text: string): boolean =>
  /^\s*(?:\[\s*)?\{\s*"/.test(text) && parseRecord(`{"value":${text}}`) !== undefined

function unsure(source: UnsureEvent['source'], text: string): UnsureEvent {
  // A channel's wrapper tag holds only ids, so it is dropped. The label already names the channel as the source.
  const message = source === 'channel' && /^\s*<channel\b[^<>]*>(.*)<\/channel>\s*$/s.exec(text)?.[1]
  return { type: 'unsure', source, text: message ? message.trim() : text }
}

const prompt = (text: string): Said => ({ type: 'instruction', kind: 'prompt', text })

function isContext(part: string): boolean {
  const { blocks, words } = peel(part)
  return words === '' && blocks.every(({ tag }) => contextTag.test(tag))
}

/**
 * Decides whose words a prompt holds, by one rule for every agent. `parts` are its pieces of text, and the person's
 * words among them come last in the result, as one instruction.
 */
export function attribute(parts: string[], origin: Origin): Said[] {
  const whole = parts.join('\n')
  if (whole.trim() === '') return []
  const notice: Said[] = [{ type: 'notice', text: whole }]
  if (origin === 'harness') return notice
  if (origin === 'typed') return [prompt(parts.filter((part) => !isContext(part)).join('\n') || whole)]
  if (origin !== 'turn') return isHarnessText(whole) ? notice : [unsure(origin, whole)]
  if (peerBanner.test(whole)) return [unsure('agent', whole)]
  if (machineFlag.test(whole)) return [unsure('markup', whole)]

  const said: Said[] = []
  const own: string[] = []
  for (const part of parts) {
    const { blocks, words } = peel(part)
    const foreign = blocks.filter(({ tag }) => !contextTag.test(tag))
    // What follows a notification's tag is the harness's advice on it.
    if (isHarnessText(foreign[0]?.text ?? words) && (words === '' || isHarnessText(part) || foreign.length === 0)) {
      said.push({ type: 'notice', text: part })
      continue
    }
    if (foreign[0])
      said.push(unsure(sourceNamed(foreign[0].tag) ?? 'markup', foreign.map(({ text }) => text).join('\n')))
    if (isJson(words)) said.push(unsure('json', words))
    else if (words.trim() !== '') own.push(words)
  }
  if (own.length > 0) said.push(prompt(own.join('\n')))
  return said.length > 0 ? said : notice
}
