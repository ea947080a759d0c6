import { pictureOnly } from '../../agents/authorship.ts'
import { unsureLabels } from '../../agents/events.ts'
import type { AgentText, Instruction, Unsure } from '../../record/record.ts'
import type { Ancestor } from '../ancestor.ts'
import { type InstructionPassage, instructionPassage, isRequest } from '../instructions.ts'
import { escapeUntrusted, inLine, line, quotation, quotePerson } from '../quoting.ts'
import type { Passage, Want } from '../select.ts'
import { isLeftOut } from './parts.ts'
import type { PacketSource } from './source.ts'

type Said =
  | { kind: 'person'; instruction: Instruction }
  | { kind: 'plan'; text: string }
  | { kind: 'unsure'; unsure: Unsure }
  | AgentText

/** One message of the chain's sessions. */
export type Turn = Said & { ref: string; place: string; passage: Passage }

/** The whole chain's messages in order, parted where the work in hand begins. */
export interface Conversation {
  earlier: Turn[]
  current: Turn[]
  /** The latest approved plan, which stands with what exists. */
  plan: string | undefined
  person: InstructionPassage[]
  firstRequest: InstructionPassage | undefined
  /** The latest request, preceded by the earlier ones that it depends on. */
  requests: Passage[]
  lastReply: Passage | undefined
  /** Asks for a passage. If it makes no sense alone, as with "yes", the reply that it answers is asked for first. */
  withContext(passage: Passage, length: number): Want[]
}

/**
 * The instructions that an agent program puts around a compaction summary. They were meant for that session, not for a
 * successor.
 */
const summaryOrders =
  /^(?:This session is being continued from a previous conversation|Another language model started to solve|The (?:summary|conversation) (?:below|is summarized)|If you need specific details from before compaction|(?:Please c|C)ontinue the conversation from where|Recent messages are preserved|Summary:$).*\n*/gm

/**
 * A summary without its reasoning section, which repeats the rest, and without its paraphrase of the person's messages.
 */
const summaryClaims = (text: string): string =>
  text
    .replace(
      /<(analysis|scratchpad)>[\s\S]*?<\/\1>|^Analysis:\n[\s\S]*?\n(?=Summary:)|<\/?(?:summary|state_snapshot)>/gm,
      '',
    )
    .replace(summaryOrders, '')
    .replace(/^(?:#+ )?\d\. \**All user messages\b[\s\S]*?(?=^(?:#+ )?\d\. \**Pending)/im, '')

/** A reply's line about how to resume a subagent means nothing to another session. */
const report = (text: string): string => text.replace(/\n*agentId: \w+ \([^\n]*|\n*<usage>[\s\S]*?<\/usage>/g, '')

function messagesOf(
  { instance, brief, said = [] }: Ancestor,
  isOwn: boolean,
): (Said & { ref: string; place: string })[] {
  const messages = [
    ...brief.instructions.map((instruction): Said & { ref: string } =>
      instruction.kind === 'plan'
        ? { kind: 'plan', text: instruction.text, ref: instruction.ref }
        : { kind: 'person', instruction, ref: instruction.ref },
    ),
    ...(brief.unsure ?? []).map((unsure) => ({ kind: 'unsure' as const, unsure, ref: unsure.ref })),
    ...said,
  ]
  return messages
    .sort((a, b) => Number(a.ref) - Number(b.ref))
    .map((message) => ({ ...message, place: `[${isOwn ? '' : `${instance} `}${inLine(message.ref, 20)}]` }))
}

const instructionLabels: Record<Instruction['kind'], string> = {
  prompt: 'The person',
  goal: 'The person set the goal',
  answer: 'The person answered',
  feedback: 'The person, on a step',
  shell: 'The person ran in the shell',
  plan: '',
}

function personPassage(instruction: Instruction, place: string, headings: string[], role?: string): InstructionPassage {
  const { kind, question, inheritedFrom, text, unseen } = instruction
  return instructionPassage(instruction, headings, (pieces) => {
    const label = question
      ? `Asked "${inLine(question, 300)}", the person answered`
      : unseen
        ? 'The person typed this, and the agent had not seen it yet'
        : (role ?? instructionLabels[kind])
    const inherited = inheritedFrom
      ? ` (inherited from the session that this one was forked from, ${inLine(inheritedFrom, 40)})`
      : ''
    return `\n${place} ${label}${inherited}: ${text === pictureOnly ? 'a picture, which no packet can carry.' : quotePerson(pieces)}`
  })
}

function otherPassage(
  message: Exclude<Said, { kind: 'person' }>,
  place: string,
  headings: string[],
  isLast: boolean,
): Passage {
  const labelled = (label: string, text: string, startShare?: number): Passage =>
    quotation(headings, `\n${place} ${label}:`, text, startShare)
  switch (message.kind) {
    case 'plan':
      return labelled('An earlier plan, which the agent wrote and the person approved', message.text, 1)
    case 'unsure':
      return labelled(
        `A prompt that the person may not have written (${unsureLabels[message.unsure.source]})`,
        message.unsure.text,
        0.7,
      )
    case 'summary':
      return labelled(
        "The agent's own summary of all before this, at a compaction. These are its claims",
        summaryClaims(message.text),
        0.5,
      )
    case 'conclusion':
      return labelled(
        `A subagent reported${message.description ? ` on "${inLine(message.description, 100)}"` : ''}`,
        report(message.text),
        0.6,
      )
    default:
      if (!isLast && message.text.length < 400 && !message.text.trim().includes('\n'))
        return line(
          headings,
          () => `${message.kind === 'reply' ? '\n' : ''}${place} The agent: ${escapeUntrusted(message.text.trim())}`,
        )
      return labelled(isLast ? "The agent's last reply" : 'The agent', message.text)
  }
}

/** "Yes", "2" or "go on": a request that says little by itself. */
const isBrief = ({ text }: Instruction): boolean => text.length <= 60
const leanedOnMost = 3

export function conversationOf(
  { links: chain, leftOut, isHandBack }: Pick<PacketSource, 'links' | 'leftOut' | 'isHandBack'>,
  headings: { earlier: string[]; current: string[] },
): Conversation {
  const all = chain
    .flatMap((link, index) => messagesOf(link, index === chain.length - 1))
    .filter(({ kind }) => !isLeftOut(kind, leftOut))
  const plan = all.findLast((message) => message.kind === 'plan')
  const asked = all.filter(
    (message) => message.kind === 'person' && isRequest(message.instruction) && !message.instruction.unseen,
  )
  const latest = asked.at(-1) ?? all.findLast(({ kind }) => kind === 'unsure')
  const recent = asked.slice(-leanedOnMost)
  const start =
    recent.findLast((message) => message.kind === 'person' && !isBrief(message.instruction)) ?? recent[0] ?? latest
  const from = start ? all.indexOf(start) : 0
  const lastReply = all.findLast(({ kind }) => kind === 'reply')

  const turns = all.flatMap((message, index): Turn[] => {
    // A summary or a subagent's report is background, wherever it came.
    const isCurrent = index >= from && message.kind !== 'summary' && message.kind !== 'conclusion'
    const under = isCurrent ? headings.current : headings.earlier
    const { place } = message
    if (message === plan)
      return [{ ...message, passage: line(under, () => `\n${place} The person approved the plan that stands below.`) }]
    if (message.kind !== 'person')
      return [{ ...message, passage: otherPassage(message, place, under, message === lastReply) }]
    const role = [message === asked[0] && !isHandBack && 'first', message === latest && 'latest']
      .filter(Boolean)
      .join(' and ')
    return [
      {
        ...message,
        passage: personPassage(message.instruction, place, under, role ? `The person's ${role} request` : undefined),
      },
    ]
  })

  const answered = new Map<Passage, Want>()
  for (const [index, turn] of turns.entries()) {
    const before = turns[index - 1]
    if (
      turn.kind !== 'person' ||
      turn.instruction.kind !== 'prompt' ||
      !isBrief(turn.instruction) ||
      before?.kind !== 'reply'
    )
      continue
    // A choice needs the list that it chooses from, which is longer than a question.
    const chooses = /\d|^\W*(?:option )?[a-e]\b/i.test(turn.instruction.text)
    const asks = /[?？]/.test(before.text.slice(-400))
    if (chooses || asks || turn.instruction.text.length <= 12)
      answered.set(turn.passage, [before.passage, chooses ? 1500 : 600])
  }

  const person = turns.flatMap(({ kind, passage }) => (kind === 'person' ? (passage as InstructionPassage) : []))
  const current = turns.filter(({ passage }) => passage.headings === headings.current)
  const isAsked = (turn: Turn): boolean =>
    turn.kind === 'person' ? isRequest(turn.instruction) : turn.place === latest?.place && turn.kind === 'unsure'
  return {
    earlier: turns.filter(({ passage }) => passage.headings === headings.earlier),
    current,
    plan: plan?.kind === 'plan' ? plan.text : undefined,
    person,
    firstRequest: person.find(({ instruction }) => isRequest(instruction)),
    requests: current
      .filter(isAsked)
      .map(({ passage }) => passage)
      .reverse(),
    lastReply: turns.findLast(({ kind }) => kind === 'reply')?.passage,
    withContext(passage, length) {
      const context = answered.get(passage)
      return [...(context ? [context] : []), [passage, length]]
    },
  }
}
