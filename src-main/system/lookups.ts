import type { Machine } from './machine.ts'

let inBackground = false

/**
 * For a process that must stay responsive: from now on a look-up returns what is cached, and refreshes it in the
 * background.
 */
export function lookUpInBackground(): void {
  inBackground = true
}

/** How long an answer holds. A process can end and its pid be taken between two looks, so none holds for ever. */
const lifetimeMs = { found: 10 * 60_000, notFound: 90_000 }

/**
 * Remembers what a program says about processes or files. Outside Linux only a program can tell, and starting
 * PowerShell takes most of a second, so one run answers for all keys and is repeated only for a new one.
 */
export class Lookup<Key, Value> {
  readonly #command: (keys: Key[], machine: Machine) => [string, ...string[]]
  readonly #parse: (output: string) => Map<Key, Value>
  readonly #answers = new Map<Key, { value: Value | undefined; failed: boolean; at: number }>()
  #running = false

  constructor(
    command: (keys: Key[], machine: Machine) => [string, ...string[]],
    parse: (output: string) => Map<Key, Value>,
  ) {
    this.#command = command
    this.#parse = parse
  }

  /** A key is left out while nothing is known of it, and maps to undefined if the program did not list it. */
  ask(machine: Machine, keys: Key[], wait = !inBackground): Map<Key, Value | undefined> {
    const isStale = (key: Key): boolean => {
      const answer = this.#answers.get(key)
      return (
        !answer || Math.abs(machine.now() - answer.at) > lifetimeMs[answer.value === undefined ? 'notFound' : 'found']
      )
    }
    if (keys.some(isStale)) this.#run(machine, keys, wait)
    return new Map(
      keys.flatMap((key) => {
        const answer = this.#answers.get(key)
        return answer && !answer.failed ? [[key, answer.value]] : []
      }),
    )
  }

  /** Drops an answer that may be older than `time`. */
  forget(key: Key, time = Number.POSITIVE_INFINITY): void {
    if ((this.#answers.get(key)?.at ?? time) < time) this.#answers.delete(key)
  }

  #run(machine: Machine, keys: Key[], wait: boolean): void {
    // Loaded late: on Linux no hook needs it.
    const { execFile, spawnSync } = process.getBuiltinModule('node:child_process')
    const [program, ...args] = this.#command(keys, machine)
    const env = { ...machine.env, LC_ALL: 'C', TZ: 'UTC' }
    const options = { env, timeout: 5000, windowsHide: true, encoding: 'utf8' } as const
    const at = machine.now()
    const keep = (output: string, failed: boolean): void => {
      for (const [key, answer] of this.#answers) if (at - answer.at > lifetimeMs.found) this.#answers.delete(key)
      for (const key of keys) this.#answers.set(key, { value: undefined, failed, at })
      for (const [key, value] of this.#parse(output)) this.#answers.set(key, { value, failed: false, at })
    }
    if (wait) {
      const { error, stdout } = spawnSync(program, args, options)
      keep(stdout ?? '', error !== undefined)
    } else if (!this.#running) {
      this.#running = true
      execFile(program, args, options, (error, stdout) => {
        this.#running = false
        // An exit code is an answer: `lsof` gives 1 for a file that nobody has open.
        keep(stdout, error !== null && typeof error.code !== 'number')
      })
    }
  }
}
