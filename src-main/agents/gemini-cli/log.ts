import { crc32 } from 'node:zlib'
import type { JsonRecord } from '../damaged-line.ts'
import type { Event } from '../events.ts'
import type { Sink } from '../reader.ts'
import { asRecord, asRecords, asText, textsOf } from '../values.ts'
import { eventsOfMessage, isSnapshot, type Setting } from './messages.ts'

interface Message {
  events: Event[]
  /** The entry at which it starts, once emitted. */
  entry?: number
}

const fingerprint = (record: JsonRecord): number => crc32(textsOf(record.content).join(''))
const holdsSnapshot = (record: JsonRecord): boolean =>
  record.type === 'user' && isSnapshot(textsOf(record.content).join(''))

/**
 * A transcript is a log of edits to the list of messages that the model sees. Replaying it would lose work, since
 * compression and a cancelled turn remove messages. So only a rewind removes here, and what compression adds again
 * under new ids is left out.
 */
export class Log {
  readonly header: JsonRecord = {}
  readonly #setting: Setting
  readonly #steps: (Message | { rewindTo: Message })[] = []
  readonly #byId = new Map<string, Message>()
  /** The person's messages by their text, which leads from a copy back to its original. */
  readonly #byText = new Map<number, Message>()
  /** New messages since the last line of another kind, which shows what they are. */
  #run: JsonRecord[] = []

  constructor(setting: Setting) {
    this.#setting = setting
  }

  take(record: JsonRecord): void {
    if (typeof record.id === 'string') {
      this.#takeMessage(record)
      return
    }
    const { messages, ...fields } = asRecord(record.$set ?? record)
    for (const message of asRecords(messages)) this.#takeMessage(message)
    this.#closeRun('$patch' in record || messages !== undefined)
    const rewindTo = this.#byId.get(asText(record.$rewindTo))
    if (rewindTo) this.#steps.push({ rewindTo })
    if (!('$patch' in record)) Object.assign(this.header, fields)
    if (fields.kind === 'subagent') this.#setting.isSubagent = true
  }

  emit(sink: Sink): void {
    this.#closeRun(false)
    for (const step of this.#steps) {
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
    else if (!known) this.#run.push(record)
    // The same id again is the same message further on, unless it is only the model's view of it.
    else if (
      record.type === 'gemini' &&
      (record.toolCalls || (record.tokens && !known.events.some(({ type }) => type === 'call')))
    )
      known.events = eventsOfMessage(record, this.#setting)
  }

  #closeRun(rewritten: boolean): void {
    const run = this.#run
    this.#run = []
    // A converted or imported file starts with such a run, and there the copies are all that is left.
    const copies = this.#byText.size > 0 && (rewritten || run.slice(0, -1).some(holdsSnapshot))
    for (const record of run) {
      const original = record.type === 'user' ? this.#byText.get(fingerprint(record)) : undefined
      const isCopy = copies && !holdsSnapshot(record) && !record.toolCalls && !record.tokens
      const message: Message = { events: isCopy ? [] : eventsOfMessage(record, this.#setting) }
      this.#steps.push(message)
      this.#byId.set(asText(record.id), (isCopy && original) || message)
      if (message.events.some(({ type }) => type === 'instruction' || type === 'unsure'))
        this.#byText.set(fingerprint(record), message)
    }
  }
}
