import { remembering } from '../system/remembering.ts'
import { asCheck } from './checks.ts'
import type { CallRecord } from './digest.ts'
import { type JudgedCommand, judgeCommand } from './outcomes.ts'
import { gitWords, isPlainRead, parseSteps } from './shell.ts'

/** Parses and judges a session's commands. They repeat thousands of times, so each is parsed only once. */
export class Commands {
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

  judge({ command = '', outcome = 'unknown', printed }: CallRecord): JudgedCommand {
    return isPlainRead(command) ? { steps: [], runs: [], outcome } : judgeCommand(this.steps(command), outcome, printed)
  }
}
