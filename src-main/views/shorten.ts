import { clip } from '../system/text.ts'
import { isPlainProhibition, isProhibition } from './prohibitions.ts'

/** Stands where words were left out. */
export const gap = '[…]'

/** The start and the end of a text, parted at line breaks where it has them. `startShare` is 0 for the end alone. */
export function startAndEnd(text: string, length: number, startShare = 0.4): string {
  if (text.length <= length) return text
  const room = Math.max(0, length - gap.length - 2)
  const head = text.slice(0, Math.floor(room * startShare))
  const start = head.slice(0, lastBreak(head)).trimEnd()
  const tail = text.slice(text.length - (room - start.length))
  const end = startShare === 1 ? '' : tail.slice(firstBreak(tail))
  return [start, gap, end].filter(Boolean).join('\n').toWellFormed()
}

const breaks = ['\n', '. ', ' ']

/** A break counts only if it costs less than half of the text. */
function lastBreak(text: string): number {
  const mark = breaks.find((one) => text.lastIndexOf(one) > text.length / 2)
  return mark ? text.lastIndexOf(mark) + mark.length : text.length
}

function firstBreak(text: string): number {
  const mark = breaks.find((one) => text.includes(one) && text.indexOf(one) < text.length / 2)
  return mark ? text.indexOf(mark) + mark.length : 0
}

/** A sentence, or a line of a paste. */
interface Sentence {
  start: number
  end: number
  pasted: boolean
  forbids: boolean
}

/** People type before a paste and after it, so the middle of a very long text is not searched. */
const mostSearched = 100_000
const logLine =
  /^\s*(?:\[?\d{4}[-/]\d\d[-/]\d\d|\[?\d\d:\d\d:\d\d|\[?(?:DEBUG|INFO|WARN|WARNING|ERROR|TRACE)\b|at \S.*[:(]\d|File ".*", line \d|\S+:\d+(?::\d+)?:? |[{}\]]|"[^"]*": |[$❯] |[│├└╭╰])/
const fence = /^\s*```/

function sentencesIn(text: string, from: number, to: number): Sentence[] {
  const lines = [...text.slice(from, to).matchAll(/^.*\S.*$/gm)]
  const shapes = lines.map(([line]) => line.slice(0, 24).replace(/\d+/g, '0'))
  let fenced = false
  return lines.flatMap(({ 0: line, index: offset }, index): Sentence[] => {
    const start = from + offset
    if (fence.test(line)) fenced = !fenced
    // Lines that differ only in their numbers come from a program.
    const repeats =
      /\d/.test(line) &&
      [1, 2, 3, 4].every((ahead) => shapes[index + ahead] === shapes[index] || shapes[index - ahead] === shapes[index])
    if (fenced || repeats || fence.test(line) || logLine.test(line))
      return [{ start, end: start + line.length, pasted: true, forbids: false }]
    const starts = [...line.matchAll(/^|(?<=[.!?]\s)(?=\S)|(?<=[。！？])(?=.)/g)].map((match) => match.index)
    return starts.map((at, next) => {
      const sentence = line.slice(at, starts[next + 1]).trimEnd()
      return { start: start + at, end: start + at + sentence.length, pasted: false, forbids: isProhibition(sentence) }
    })
  })
}

/** A person's text, ready to be shortened by whole sentences. Pasted logs go first, and prohibitions last. */
export class TypedText {
  readonly #text: string
  #parsed: Sentence[] | undefined

  constructor(text: string) {
    this.#text = text
  }

  /** The sentences that forbid something, each exactly as typed. It errs towards taking one too many. */
  get prohibitions(): string[] {
    return this.#sentences.filter(({ forbids }) => forbids).map((sentence) => this.#textOf(sentence))
  }

  /**
   * The pieces that fit in `length`, in order, with undefined wherever something was left out. Each is one unbroken
   * stretch of the text, so a reader must never join two. Only a sentence that is too long by itself is cut, with ….
   */
  within(length: number): (string | undefined)[] {
    if (this.#text.length <= length) return [this.#text]
    const sentences = this.#sentences
    const kept = new Set<Sentence>()
    const seen = new Set<string>()
    let left = length
    const keep = (sentence: Sentence): boolean => {
      const size = sentence.end - sentence.start + 1
      if (kept.has(sentence)) return true
      if (size > left) return false
      kept.add(sentence)
      left -= size
      return true
    }
    const typed = sentences.filter(({ pasted }) => !pasted)
    const pasted = sentences.filter((sentence) => sentence.pasted)
    const rules = typed.filter((one) => one.forbids && seen.size < seen.add(this.#textOf(one)).size)
    // Where not even the prohibitions fit, the start still says what the text is about.
    if (rules.reduce((total, { start, end }) => total + end - start + 1, 0) > length) typed.slice(0, 1).forEach(keep)
    for (const rule of [...rules.filter((one) => isPlainProhibition(this.#textOf(one))), ...rules]) keep(rule)
    for (const end of [typed[0], typed.at(-1)]) if (end) keep(end)
    if (typed.every(keep)) {
      const half = left / 2
      pasted.every((line) => left > half && keep(line))
      pasted.toReversed().every(keep)
    }
    return this.#pieces(kept, left)
  }

  #pieces(kept: Set<Sentence>, left: number): (string | undefined)[] {
    const sentences = this.#sentences
    const pieces: (string | undefined)[] = []
    const [first] = sentences
    if (first && !kept.has(first) && left >= 40 && !(first.pasted && kept.size > 0))
      pieces.push(clip(this.#textOf(first), left))
    let start: number | undefined
    for (const [index, sentence] of sentences.entries()) {
      const next = sentences[index + 1]
      if (!kept.has(sentence)) {
        if (pieces.length === 0 || pieces.at(-1) !== undefined) pieces.push(undefined)
        continue
      }
      start ??= sentence.start
      const touches = next && next.start - sentence.end < 100
      if (touches && kept.has(next)) continue
      pieces.push(this.#text.slice(start, sentence.end), ...(next && !touches ? [undefined] : []))
      start = undefined
    }
    return pieces
  }

  #textOf({ start, end }: Sentence): string {
    return this.#text.slice(start, end)
  }

  get #sentences(): Sentence[] {
    const text = this.#text
    const half = mostSearched / 2
    // A sentence that an edge of the searched parts runs through is not whole, and is dropped.
    this.#parsed ??=
      text.length <= mostSearched + 200
        ? sentencesIn(text, 0, text.length)
        : [
            ...sentencesIn(text, 0, half).filter(({ start, end }) => start === 0 || end < half),
            ...sentencesIn(text, text.length - half, text.length).slice(1),
          ]
    return this.#parsed
  }
}
