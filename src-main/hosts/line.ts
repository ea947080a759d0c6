import type { Readable, Writable } from 'node:stream'
import { z } from 'zod'
import { messageOf, Refusal } from '../system/errors.ts'
import type { Watch } from '../system/streams.ts'
import { clip, printable } from '../system/text.ts'
import { failureSchema, type Messages, messages, progressSchema } from './messages.ts'

// A frame is a kind, four bytes of length, and that many bytes. An empty frame of bytes ends a capsule.
const kinds = { message: 1, bytes: 2 }
const mostFrameBytes = 2 ** 20

/** Comes before the first frame, since a shell's start-up files may print anything. */
const greeting = Buffer.from('\0baton\0')
const mostNoiseBytes = 2 ** 16

const envelope = z.object({ name: z.string(), body: z.unknown() })

/** Marks each line of another machine's words, so that they cannot pass for this one's. */
export const setOff = (text: string): string =>
  printable(text.trim())
    .split(/[\n\u2028\u2029]/)
    .map((line) => `│ ${line}`.trimEnd())
    .join('\n')

/** The line ended, or was ended, before the other side had finished. */
export class Dropped extends Refusal {
  constructor(peer: string) {
    super('dropped', `The connection to ${peer} was lost.`)
  }
}

/**
 * What two Batons say to each other over `ssh`. Neither takes orders: each reads only the message that it expects next,
 * checked against its schema.
 */
export class Line {
  /** The other machine, by the name that this one knows it under. */
  peer: string
  readonly #input: AsyncIterator<Buffer>
  readonly #output: Writable
  readonly #watch: Watch
  #held: Buffer = Buffer.alloc(0)

  constructor(input: Readable, output: Writable, peer: string, watch: Watch = {}) {
    this.#input = input[Symbol.asyncIterator]()
    // A failed write is reported to whoever wrote.
    this.#output = output.on('error', () => {})
    this.#watch = watch
    this.peer = peer
  }

  greet(): void {
    this.#output.write(greeting)
  }

  async awaitGreeting(): Promise<void> {
    while (!this.#held.includes(greeting)) {
      if (this.#held.length > mostNoiseBytes) throw this.garbled()
      this.#held = Buffer.concat([this.#held, await this.#next()])
    }
    this.#held = this.#held.subarray(this.#held.indexOf(greeting) + greeting.length)
  }

  /** Does not wait, and does not fail: the next reading finds a dropped line. */
  send<Name extends keyof Messages>(name: Name, body: Messages[Name]): void {
    this.#sendAny(name, body)
  }

  sendProgress(progress: z.infer<typeof progressSchema>): void {
    this.#sendAny('progress', progress)
  }

  sendFailure(error: unknown): void {
    const message = messageOf(error)
    const plain = error instanceof Refusal ? error.plain : message
    this.#sendAny('failure', { message: clip(message, 4000), plain: clip(plain, 4000) })
  }

  async read<Name extends keyof Messages>(name: Name): Promise<Messages[Name]> {
    const frame = await this.#readFrame()
    if (Buffer.isBuffer(frame) || frame.name !== name) throw this.garbled()
    return this.#check(messages[name] as z.ZodType, frame.body) as Messages[Name]
  }

  async sendBytes(bytes: AsyncIterable<Uint8Array>): Promise<void> {
    for await (const chunk of bytes) {
      for (let at = 0; at < chunk.length; at += mostFrameBytes) {
        // The other side may have said why it stopped reading.
        if (!(await this.#write(kinds.bytes, chunk.subarray(at, at + mostFrameBytes)))) {
          await this.#readFrame()
          throw this.garbled()
        }
      }
    }
    void this.#write(kinds.bytes, Buffer.alloc(0))
  }

  async *readBytes(): AsyncGenerator<Buffer> {
    for (;;) {
      const frame = await this.#readFrame()
      if (!Buffer.isBuffer(frame)) throw this.garbled()
      if (frame.length === 0) return
      yield frame
    }
  }

  garbled(): Refusal {
    return new Refusal('host-garbled', `${this.peer} answered in a way that Baton does not understand.`)
  }

  #sendAny(name: string, body: unknown): void {
    void this.#write(kinds.message, Buffer.from(JSON.stringify({ name, body })))
  }

  #write(kind: number, bytes: Uint8Array): Promise<boolean> {
    const head = Buffer.alloc(5, kind)
    head.writeUInt32BE(bytes.length, 1)
    return new Promise((resolve) => this.#output.write(Buffer.concat([head, bytes]), (error) => resolve(!error)))
  }

  #check<T>(schema: z.ZodType<T>, value: unknown): T {
    const result = schema.safeParse(value)
    if (!result.success) throw this.garbled()
    return result.data
  }

  /** Passes progress on, and throws a failure. */
  async #readFrame(): Promise<Buffer | z.infer<typeof envelope>> {
    for (;;) {
      const head = await this.#take(5)
      if (head.readUInt32BE(1) > mostFrameBytes) throw this.garbled()
      const bytes = await this.#take(head.readUInt32BE(1))
      if (head[0] === kinds.bytes) return bytes
      const message = this.#check(envelope, parseOrUndefined(bytes))
      if (message.name === 'failure') {
        // The code is always this one. Others, such as that of a damaged database, set things in motion here.
        const { message: text, plain } = this.#check(failureSchema, message.body)
        throw new Refusal('host-refused', this.quote(text), { plain: this.quote(plain) })
      }
      if (message.name !== 'progress') return message
      const progress = this.#check(progressSchema, message.body)
      this.#watch.progress?.({ ...progress, label: `On ${this.peer}: ${progress.label}` })
    }
  }

  quote(text: string): string {
    return `On ${this.peer}:\n${setOff(text)}`
  }

  async #take(length: number): Promise<Buffer> {
    const pieces = [this.#held]
    for (let size = this.#held.length; size < length; size += (pieces.at(-1) as Buffer).length)
      pieces.push(await this.#next())
    const all = pieces.length > 1 ? Buffer.concat(pieces) : this.#held
    this.#held = all.subarray(length)
    return all.subarray(0, length)
  }

  async #next(): Promise<Buffer> {
    const { value } = await this.#input.next().catch(() => ({ value: undefined }))
    if (!value) throw new Dropped(this.peer)
    return value
  }
}

function parseOrUndefined(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString())
  } catch {
    return undefined
  }
}
