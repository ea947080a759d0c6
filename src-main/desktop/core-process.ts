import { type UtilityProcess, utilityProcess } from 'electron'
import type { InputOf, OperationName, ResultOf } from '../api/operations.ts'
import { Refusal } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { recordProblem } from '../system/problems.ts'
import { programFile } from '../system/programs.ts'
import type { Change, CoreEvent, CoreReply, CoreRequest } from './contract.ts'

const restartAfterMs = 2000

/** The main process's end of the core. A core that dies fails the calls that it held, and starts again. */
export class CoreProcess {
  readonly #machine: Machine
  readonly #args: string[]
  readonly #onChange: (change: Change) => void
  readonly #waiting = new Map<number, (reply: CoreReply) => void>()
  #child: UtilityProcess | undefined
  #lastId = 0
  #stopped = false

  constructor(machine: Machine, args: string[], onChange: (change: Change) => void) {
    this.#args = args
    this.#machine = machine
    this.#onChange = onChange
    this.#running()
  }

  /** Starts an operation, and returns the id by which it is cancelled or answered. */
  start(request: Omit<Extract<CoreRequest, { name: string }>, 'id'>, onReply: (reply: CoreReply) => void): number {
    const id = ++this.#lastId
    this.#waiting.set(id, onReply)
    this.send({ ...request, id })
    return id
  }

  send(request: CoreRequest): void {
    this.#running()?.postMessage(request)
  }

  query<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
    return new Promise((resolve, reject) => {
      this.start({ kind: 'query', name, input }, (reply) => {
        if (reply.kind === 'result') resolve(JSON.parse(reply.json))
        if (reply.kind === 'error') reject(new Refusal(reply.code, reply.message))
      })
    })
  }

  stop(): void {
    this.#stopped = true
    this.#child?.kill()
  }

  #running(): UtilityProcess | undefined {
    if (this.#stopped) return undefined
    this.#child ??= utilityProcess
      .fork(programFile('core'), this.#args, { serviceName: 'Baton core', env: this.#machine.env as NodeJS.ProcessEnv })
      .on('message', (event: CoreEvent) => this.#receive(event))
      .on('exit', (code) => this.#exited(code))
    return this.#child
  }

  #receive(event: CoreEvent): void {
    if (event.kind === 'changed') {
      this.#onChange(event.change)
      return
    }
    this.#waiting.get(event.id)?.(event)
    if (event.kind === 'result' || event.kind === 'error') this.#waiting.delete(event.id)
  }

  #exited(code: number): void {
    this.#child = undefined
    if (this.#stopped) return
    const message = `Baton's background process stopped with code ${code}, and was started again.`
    recordProblem(this.#machine, 'window', message)
    for (const id of [...this.#waiting.keys()]) this.#receive({ kind: 'error', id, code: 'core-stopped', message })
    setTimeout(() => this.#running(), restartAfterMs)
  }
}
