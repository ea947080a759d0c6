import { Worker } from 'node:worker_threads'
import { programFile } from '../programs.ts'
import { limitYoungMemory } from '../v8-flags.ts'
import { type Secret, secretsIn } from './redact.ts'

/** Less than this is scanned before a thread would have started. */
const worthAThread = 8 * 2 ** 20
const mostWaiting = 4

/** Finds secrets as `secretsIn` does. In a long stream a second thread takes as many pieces as it can keep up with. */
export class SharedScan implements Disposable {
  #worker: Worker | undefined
  #seen = 0
  #hasFailed = false
  readonly #waiting: { text: string; resolve(secrets: Secret[]): void }[] = []

  secretsIn(text: string): Secret[] | Promise<Secret[]> {
    this.#seen += text.length
    if (this.#seen < worthAThread || this.#waiting.length === mostWaiting || this.#hasFailed) return secretsIn(text)
    this.#worker ??= this.#start()
    this.#worker.postMessage(text)
    return new Promise((resolve) => this.#waiting.push({ text, resolve }))
  }

  #start(): Worker {
    return new Worker(programFile('scanner'), { resourceLimits: { maxYoungGenerationSizeMb: 4 } })
      .on('online', limitYoungMemory)
      .on('message', (secrets: Secret[]) => this.#waiting.shift()?.resolve(secrets))
      .on('error', () => {
        // The thread only saves time, so this one takes over what it left.
        this.#hasFailed = true
        for (const { text, resolve } of this.#waiting.splice(0)) resolve(secretsIn(text))
      })
  }

  [Symbol.dispose](): void {
    void this.#worker?.terminate()
  }
}
