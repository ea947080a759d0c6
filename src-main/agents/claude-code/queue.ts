import { attribute, isHarnessText } from '../authorship.ts'
import type { InstructionEvent } from '../events.ts'
import { typedText } from './prompts.ts'
import type { ClaudeRecord } from './records.ts'

/** Older versions record a prompt that was typed mid-turn only as it passes through their queue. */
export interface PromptQueue {
  waiting: string[]
  /** They left the queue for the model, and no record of their own has followed yet. */
  sent: string[]
}

export function applyOperation(queue: PromptQueue, { operation, content }: ClaudeRecord): void {
  const text = typedText(content)
  if (operation === 'enqueue') queue.waiting.push(text)
  else if (operation === 'popAll') queue.waiting = []
  else if (operation === 'remove' || operation === 'dequeue') {
    const [left = text] = queue.waiting.splice(Math.max(0, queue.waiting.indexOf(text)), 1)
    queue.sent.push(left)
  }
}

/** Takes a prompt off the queue's list once it has a record of its own, so that it does not count twice. */
export function delivered(queue: PromptQueue, text: string): void {
  const before = queue.sent.length
  queue.sent = queue.sent.filter((sent) => !text.includes(sent))
  const index = queue.waiting.indexOf(text)
  if (index >= 0 && queue.sent.length === before) queue.waiting.splice(index, 1)
}

/** The prompts that reached the model with no record but the queue's. Call it when the model next replies. */
export function takeAbsorbed(queue: PromptQueue): string[] {
  return queue.sent.splice(0).filter((text) => text.trim() !== '' && !isHarnessText(text))
}

/** The person's prompts that still wait. A command in the queue steers the program, and is left out. */
export function unseenPrompts({ waiting }: PromptQueue, timed: string[]): InstructionEvent[] {
  return waiting
    .filter((text) => !timed.includes(text) && !/^\/[\w:-]+(?:\s|$)/.test(text))
    .flatMap((text) => attribute([text], 'turn'))
    .flatMap((said) => (said.type === 'instruction' ? { ...said, unseen: true } : []))
}
