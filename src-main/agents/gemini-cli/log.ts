import { crc32 } from 'node:zlib'
import type { JsonRecord } from '../damaged-line.ts'
import type { Event } from '../events.ts'
import type { Sink } from '../reader.ts'
import { asRecord, asRecords, asText, textsOf } from '../values.ts'
import { eventsOfMessage, type GeminiContext, isSnapshot } from './messages.ts'

interface Message {
  id: string
  events: Event[]
  /** The entry at which it starts, once emitted. */
  entry?: number
}

type Step = Message | { rewindTo: Message }

/** What a later read needs in order to go on. Plain JSON. */
export interface LogState {
  header: JsonRecord
  isSubagent: boolean
  lastPrompt?: string
  hasPrompts: boolean
  /** Checksums of the ids of the messages that were emitted for good. */
  settled: number[]
  /** The last messages, which later lines may still change. */
  tail: Message[]
  run: JsonRecord[]
}

/** A reply is written again when its tool calls end, by when a message or two may have followed it. */
const tailLength = 3

const fingerprint = (record: JsonRecord): number => crc32(textsOf(record.content).join(''))
const holdsSnapshot = (record: JsonRecord): boolean =>
  record.type === 'user' && isSnapshot(textsOf(record.content).join(''))

/**
 * A transcript is a log of edits to the list of messages that the model sees. Replaying it would lose work, since
 * compression and a cancelled turn remove messages. So only a rewind removes here, and what compression adds again
 * under new ids is left out.
 */
export class ChatLog {
  readonly header: JsonRecord
  /** A line changed what an earlier read emitted for good, so the file must be read from its start. */
  isOutdated = false
  readonly #setting: GeminiContext
  readonly #steps: Step[] = []
  readonly #byId = new Map<string, Message>()
  /** The person's messages by their text, which leads from a copy back to its original. */
  readonly #byText = new Map<number, Message>()
  /**
   * The messages since the last line that was not a message. The next such line shows whether they are new or copies.
   */
  #run: JsonRecord[]
  readonly #settled: Set<number>
  #hasPrompts: boolean
  readonly #goesOn: boolean

  constructor(setting: GeminiContext, state?: LogState) {
    this.#setting = { ...setting, isSubagent: state?.isSubagent ?? setting.isSubagent, lastPrompt: state?.lastPrompt }
    this.header = state?.header ?? {}
    this.#run = state?.run ?? []
    this.#settled = new Set(state?.settled)
    this.#hasPrompts = state?.hasPrompts ?? false
    for (const message of state?.tail ?? []) {
      this.#steps.push(message)
      this.#byId.set(message.id, message)
    }
    this.#goesOn = state !== undefined
  }

  take(record: JsonRecord): void {
    if (typeof record.id === 'string') {
      this.#takeMessage(record)
      return
    }
    const { messages, ...fields } = asRecord(record.$set ?? record)
    for (const message of asRecords(messages)) this.#takeMessage(message)
    this.#closeRun('$patch' in record || messages !== undefined)
    if (this.#goesOn && '$rewindTo' in record) this.isOutdated = true
    const rewindTo = this.#byId.get(asText(record.$rewindTo))
    if (rewindTo) this.#steps.push({ rewindTo })
    if (!('$patch' in record)) Object.assign(this.header, fields)
    if (fields.kind === 'subagent') this.#setting.isSubagent = true
  }

  emit(sink: Sink): LogState {
    const lastRewind = this.#steps.findLastIndex((step) => 'rewindTo' in step)
    const settledSteps = this.#steps.splice(0, Math.max(lastRewind + 1, this.#steps.length - tailLength))
    const tail = this.#steps as Message[]
    const settledIds = [...this.#byId].flatMap(([id, message]) => (tail.includes(message) ? [] : crc32(id)))
    const { isSubagent, lastPrompt } = this.#setting
    const state = structuredClone({
      ...{ header: this.header, isSubagent, lastPrompt, hasPrompts: this.#hasPrompts },
      ...{ settled: [...this.#settled, ...settledIds], tail, run: this.#run },
    })
    this.#emitSteps(sink, settledSteps)
    sink.emit({ type: 'provisional' })
    this.#closeRun(false)
    this.#emitSteps(sink, this.#steps)
    return state
  }

  #emitSteps(sink: Sink, steps: Step[]): void {
    for (const step of steps) {
      if ('events' in step) {
        step.entry = sink.next
        for (const event of step.events) sink.emit(event)
      } else if (step.rewindTo.entry !== undefined) {
        sink.emit({ type: 'rewind', from: step.rewindTo.entry })
      }
    }
  }

  #takeMessage(record: JsonRecord): void {
    const known = this.#byId.get(asText(record.id))
    const waiting = this.#run.findLastIndex(({ id }) => id === record.id)
    if (waiting >= 0) this.#run[waiting] = record
    else if (!known && this.#settled.has(crc32(asText(record.id)))) this.isOutdated = true
    else if (!known) this.#run.push(record)
    // A repeated id updates the message, unless the repeat is only the version that was sent to the model.
    else if (
      record.type === 'gemini' &&
      (record.toolCalls || (record.tokens && !known.events.some(({ type }) => type === 'call')))
    )
      known.events = eventsOfMessage(record, this.#setting)
  }

  #closeRun(rewritten: boolean): void {
    const run = this.#run
    this.#run = []
    // Copies are skipped only once there are originals. A converted or imported file starts with copies and has nothing
    // else.
    const copies = this.#hasPrompts && (rewritten || run.slice(0, -1).some(holdsSnapshot))
    for (const record of run) {
      const original = record.type === 'user' ? this.#byText.get(fingerprint(record)) : undefined
      const isCopy = copies && !holdsSnapshot(record) && !record.toolCalls && !record.tokens
      const message: Message = { id: asText(record.id), events: isCopy ? [] : eventsOfMessage(record, this.#setting) }
      this.#steps.push(message)
      this.#byId.set(asText(record.id), (isCopy && original) || message)
      if (!message.events.some(({ type }) => type === 'instruction' || type === 'unsure')) continue
      this.#byText.set(fingerprint(record), message)
      this.#hasPrompts = true
    }
  }
}
