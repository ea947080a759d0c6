// Tests the reading of verdicts on runs whose exit code is on record, by hiding that code behind a pipe.
import { asCheck } from '../../src-main/record/checks.ts'
import { judgeCommand } from '../../src-main/record/outcomes.ts'
import { readPrinted } from '../../src-main/record/printed.ts'
import { parseSteps } from '../../src-main/record/shell.ts'

const lines = 15

/** `right`, `wrong` or `unknown` for each command that ran tests and nothing else. */
export function judgeBlind(entries) {
  return entries.flatMap(({ command, outcome, output }) => {
    if (!command || !output || (outcome !== 'passed' && outcome !== 'failed')) return []
    const [step, ...others] = parseSteps(command).filter(({ program }) => program !== 'cd')
    if (!step?.decides || others.length > 0 || asCheck(step)?.kind !== 'tests') return []
    const piped = `${command} | tail -${lines}`
    const end = output
      .replace(/^Exit code \d+\n/, '')
      .trimEnd()
      .split('\n')
      .slice(-lines)
      .join('\n')
    const judged = judgeCommand(parseSteps(piped), 'passed', readPrinted(piped, end, false)).outcome
    return judged === outcome ? 'right' : judged === 'unknown' ? judged : 'wrong'
  })
}
