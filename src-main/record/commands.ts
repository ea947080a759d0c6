import type { CallEvent, Outcome, Printed } from '../agents/events.ts'
import { remembering } from '../system/remembering.ts'
import { asCheck } from './checks.ts'
import { isToldByExit, type JudgedCommand, judgeCommand } from './outcomes.ts'
import { readPrinted } from './printed.ts'
import { gitWords, isPlainRead, parseSteps } from './shell.ts'

type Run = Pick<CallEvent, 'id' | 'command' | 'outcome' | 'printed' | 'outputAt'>

/** Reads the output that was left at a call's `outputAt`. */
export type ReadOutput = (call: Run) => string | undefined

/** Parses and judges a session's commands. They repeat thousands of times, so each is parsed only once. */
export class Commands {
  readonly #readOutput: ReadOutput | undefined

  constructor(readOutput?: ReadOutput) {
    this.#readOutput = readOutput
  }

  readonly steps = remembering(parseSteps)

  /** Whether a command runs a check, commits, pushes or opens a pull request. A record needs the output of no other. */
  readonly statesResult = remembering(
    (command: string): boolean =>
      !isPlainRead(command) &&
      this.steps(command).some(
        (step) =>
          asCheck(step) || /^(?:commit|push)$/.test(gitWords(step)[0] ?? '') || /^(?:gh|glab)$/.test(step.program),
      ),
  )

  readonly #isToldByExit = remembering((command: string) => isPlainRead(command) || isToldByExit(this.steps(command)))

  /** The facts in a command's output, which is read at the first asking. */
  printed(call: Run): Printed | undefined {
    const { command = '', outcome } = call
    const output = !call.printed && call.outputAt && this.statesResult(command) ? this.#readOutput?.(call) : undefined
    if (output !== undefined) call.printed = readPrinted(command, output, outcome === 'failed')
    return call.printed
  }

  judge(call: Run): JudgedCommand {
    const { command = '', outcome = 'unknown' } = call
    if (isPlainRead(command)) return { steps: [], runs: [], outcome }
    return judgeCommand(this.steps(command), outcome, this.printed(call))
  }

  /** The outcome that `judge` gives, without reading an output that cannot change it. */
  outcomeOf(call: Run): Outcome {
    const { command = '', outcome } = call
    const hasExited = outcome === 'passed' || outcome === 'failed'
    return hasExited && this.#isToldByExit(command) ? outcome : this.judge(call).outcome
  }
}
