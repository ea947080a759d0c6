import { clip } from '../system/text.ts'
import type { Instruction } from './brief.ts'
import { isPlainProhibition, prohibitionsIn } from './prohibitions.ts'

/** An instruction of which `text` may be only a part, with … where words were left out. */
export type Fitted<T> = T & { cut: boolean }

/** A text is often fitted several times over, into different rooms. */
const prohibitions = new WeakMap<object, string[]>()

function prohibitionsOf(instruction: { text: string }): string[] {
  if (!prohibitions.has(instruction)) prohibitions.set(instruction, prohibitionsIn(instruction.text))
  return prohibitions.get(instruction) ?? []
}

export function fitWhole<T>(instructions: T[], room: number, size: (instruction: T) => number): boolean {
  return (
    instructions.length === 0 ||
    instructions.reduce((total, one) => (total > room ? total : total + size(one)), 0) <= room
  )
}

/**
 * The instructions that fit in `room`, in their own order. All go whole if they can. Otherwise the first request, the
 * sentences that forbid something and the latest requests are the last to go. `size` gives what one takes as shown.
 */
export function fitInstructions<T extends Pick<Instruction, 'text' | 'kind'>>(
  instructions: T[],
  room: number,
  size: (instruction: Fitted<T>) => number,
): Fitted<T>[] {
  const whole = instructions.map((instruction) => ({ ...instruction, cut: false }))
  if (fitWhole(whole, room, size)) return whole

  const chosen = new Map<number, Fitted<T>>()
  let left = room

  /** Shows this text for the instruction, if that takes at most `limit` more and is more than it had. */
  function show(index: number, text: string, limit = left): boolean {
    const instruction = whole[index] as Fitted<T>
    const before = chosen.get(index)
    if (before && (!before.cut || (text !== instruction.text && text.length <= before.text.length))) return !before.cut
    const after = { ...instruction, text, cut: text !== instruction.text }
    const more = size(after) - (before ? size(before) : 0)
    if (more > Math.min(left, limit)) return false
    chosen.set(index, after)
    left -= more
    return true
  }

  /** Whole if it fits in `limit`, else its start followed by those of its prohibitions that are shown already. */
  function showStart(index: number, limit: number): void {
    const text = whole[index]?.text
    if (text === undefined || show(index, text, limit)) return
    const kept = rules.get(index) ?? []
    for (
      let length = Math.min(text.length, limit + kept.join('').length);
      length >= 24;
      length = Math.floor(length * 0.9)
    ) {
      const start = clip(text, length)
      if (show(index, [start, ...kept.filter((rule) => !start.includes(rule))].join(' '), limit)) return
    }
  }

  const rules = new Map<number, string[]>()
  const seen = new Set<string>()
  function showRules(index: number, limit: number): void {
    const { text, kind } = whole[index] as Fitted<T>
    if (kind === 'shell' || kind === 'plan' || left - limit < 16) return
    for (const rule of prohibitionsOf(instructions[index] as T)) {
      const shown = chosen.get(index)
      if (seen.has(rule)) continue
      const start = rules.has(index) || shown ? `${shown?.text} ` : text.startsWith(rule) ? '' : '… '
      const longer = `${start}${rule}${text.trimEnd().endsWith(rule) ? '' : ' …'}`
      if (!shown?.text.includes(rule) && !show(index, longer.length >= text.length ? text : longer, left - limit))
        continue
      seen.add(rule)
      rules.set(index, [...(rules.get(index) ?? []), rule])
    }
  }

  const isRequest = ({ kind }: T): boolean => kind !== 'shell' && kind !== 'answer'
  const first = Math.max(0, instructions.findIndex(isRequest))
  const latest = Math.max(0, instructions.findLastIndex(isRequest))
  const newestFirst = [...whole.keys()].reverse()
  showStart(first, room * 0.35)
  showRules(first, room * 0.2)
  // The latest request keeps some room, however many prohibitions there are.
  const reserved = Math.min(room * 0.2, size(whole[latest] as Fitted<T>))
  const plain = newestFirst.filter((index) => prohibitionsOf(instructions[index] as T).some(isPlainProhibition))
  for (const index of [...plain, ...newestFirst]) showRules(index, reserved)
  showStart(latest, Math.max(reserved, left / 2))
  showStart(first, left)
  showStart(latest, left)
  for (const index of newestFirst) {
    if (left < 16) break
    if (!show(index, whole[index]?.text ?? '') && left > 64) showStart(index, left / 2)
  }
  return [...chosen].sort(([a], [b]) => a - b).map(([, instruction]) => instruction)
}
