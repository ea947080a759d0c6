import type { Outcome, Printed, ResultLine } from '../agents/events.ts'
import { asCheck, type CheckStep } from './checks.ts'
import { runnerNamed } from './runners.ts'
import { isReadOnlyStep, operandsOf, type Step } from './shell.ts'

/** The outcome of one check within a command. */
export interface CheckRun {
  step: CheckStep
  /** The check's place among the command's steps. */
  index: number
  outcome: Outcome
  /** The lines of output that state it. */
  results: ResultLine[]
}

export interface JudgedCommand {
  steps: Step[]
  runs: CheckRun[]
  outcome: Outcome
}

/** These print nothing when all is well. */
const silentTools = /^(?:go (?:build|vet)|tsc|tsgo|vue-tsc|eslint|flake8|staticcheck|shellcheck|javac)$/

/** Whether its silence is a pass. A task runner must at least have announced the task, to show that it ran. */
function passedSilently({ suite, kind, filters, outputs, text }: CheckStep, { lines, quiet }: Printed): boolean {
  const isSeenWhole = outputs.length === 0 && filters.every(({ program }) => /^(?:head|tail|tee|cat)$/.test(program))
  const isSilent = silentTools.test(suite) || (lines > 0 && (kind === 'types' || kind === 'lint'))
  return quiet === true && filters.length > 0 && isSeenWhole && isSilent && !text.includes('timeout')
}

const isGrep = ({ program }: Step): boolean => /^(?:e?grep|rg|Select-String)$/.test(program)

/**
 * Whether `grep` would print this line. Only plain words in the pattern are compared, so an unclear case counts as no.
 */
function grepKeeps(step: Step, line: string): boolean {
  const has = (flag: string): boolean => step.words.some((word) => /^-[a-zA-Z]+\d*$/.test(word) && word.includes(flag))
  if (['c', 'q', 'm', 'o', 'l'].some(has)) return false
  const fold = (text: string): string => (has('i') ? text.toLowerCase() : text)
  const patterns = operandsOf(step, /^-[ABC]$/).flatMap((pattern) => pattern.split(/\\?\|/))
  const words = patterns.map((pattern) => fold(pattern.replace(/\\[sb][+*]?|[\\()^]/g, '').trim()))
  if (has('v'))
    return !words.some((word) => (word !== '' && fold(line).includes(word)) || /^\W*(?:fail|error)/i.test(word))
  return words.some((word) => word !== '' && fold(line).includes(word))
}

function linesKept({ words }: Step): number {
  if (words.some((word) => /^-c|^\+|^-n\+/.test(word))) return 0
  return Number(words.map((word) => /^(?:-n?|--lines=)?(\d+)$/.exec(word)?.[1]).find(Boolean) ?? 10)
}

/** Whether the filters that let this passing line through would have let a failure through too. */
function showsFailure(filter: Step, { says, runner }: ResultLine, { lines }: Printed): boolean {
  const { program, words } = filter
  if (program === 'tee' || program === 'cat') return true
  if (isGrep(filter)) return says === 'passed' && grepKeeps(filter, runnerNamed(runner).failure ?? '')
  const keptAll = lines < linesKept(filter)
  if (program === 'tail' || (program === 'Select-Object' && words.includes('-Last')))
    return says === 'passed' || keptAll
  return program === 'head' && keptAll
}

/** The exit code that the command itself printed for a step, with `echo $?` or `${PIPESTATUS[0]}` right after it. */
function echoedCode(steps: Step[], index: number, { exitCodes = [] }: Printed): number | undefined {
  const echoes = steps.filter(({ program, text }) => /^(?:echo|printf)$/.test(program) && /\$\?|PIPESTATUS/.test(text))
  const { filters } = steps[index] as Step
  const next = steps[index + filters.length + 1]
  const isOwn = next && (filters.length === 0 || next.text.includes('PIPESTATUS[0]'))
  return isOwn && echoes.length === exitCodes.length ? exitCodes[echoes.indexOf(next)] : undefined
}

/**
 * The filters that a check's output passed through. If it went to a log file, those of the later step that prints the
 * log.
 */
function filtersOf(step: Step, steps: Step[]): Step[] {
  const showing = steps.filter((other) => other !== step && other.words.some((word) => step.outputs.includes(word)))
  return [...step.filters, ...showing.flatMap((one) => [one, ...one.filters])]
}

/** Which of these checks could have printed a line. */
function couldPrint({ runner, says, line }: ResultLine, checks: CheckStep[]): CheckStep[] {
  const { kinds } = runnerNamed(runner)
  const task = /^\[([\w:-]+)\] |script "([\w:-]+)"/.exec(line)?.slice(1).find(Boolean)
  const named = checks.filter(({ words }) => words.some((word) => task === word || task?.startsWith(`${word}:`)))
  const ofKind = (named.length > 0 ? named : checks).filter(({ kind }) => kinds.includes(kind))
  // A task such as `npm test` may also run a linter. Any failure fails the task, but only a result of its own kind
  // passes it.
  return ofKind.length > 0 || says !== 'failed' ? ofKind : named.length > 0 ? named : checks
}

function statedOutcome(step: CheckStep, steps: Step[], open: CheckStep[], printed: Printed): Outcome {
  const possible = (printed.results ?? []).filter((result) => couldPrint(result, open).includes(step))
  const passes = possible.filter(({ says }) => says !== 'failed')
  // A test may print what looks like a compiler's error, and pass.
  const failures = possible.filter(
    ({ runner, says }) => says === 'failed' && !(runner === 'compiler' && step.kind === 'tests' && passes.length > 0),
  )
  if (failures.some((result) => couldPrint(result, open).length === 1)) return 'failed'
  if (failures.length > 0 || printed.lines < 0 || step.background) return 'unknown'
  // Go prints a line for each package, and nothing at all when it is stopped half way.
  if (/^g?timeout .* go test .*\.\.\./.test(step.text)) return 'unknown'
  const filters = filtersOf(step, steps)
  if (passes.some((result) => filters.every((filter) => showsFailure(filter, result, printed)))) return 'passed'
  return passedSilently(step, printed) ? 'passed' : 'unknown'
}

const wrongUsage =
  /(?:unknown|unrecogni[sz]ed|invalid|no such|bad|unexpected|unsupported) (?:\w+ )?(?:option|flag|argument|switch)|flag provided but not defined|error TS(?:50(?:23|25|42)|6064|6230)|is not expected in this context/i

/** Whether the program refused one of the options that this very command gave it. */
function refusedOption(words: string[], error: string): boolean {
  const options = words.flatMap((word) => /^--?([\w-]+)/.exec(word)?.[1] ?? [])
  return error
    .split('\n')
    .filter((line) => wrongUsage.test(line) && !/assert|expect\(|Expected|Received/.test(line))
    .some((line) => line.split(/[^\w-]+/).some((word) => options.includes(word.replace(/^-+/, ''))))
}

/** Whether a check was mistyped, or its program or task does not exist. Such a run shows nothing about the code. */
function neverStarted({ words, program }: CheckStep, { error = '' }: Printed): boolean {
  if (refusedOption(words, error)) return true
  if (!/not found|no task |Missing script|No rule/.test(error)) return false
  const missing =
    /command not found: (\S+)|([^\s:]+): (?:command )?not found|no task (\S+) found|Missing script: "?([^\s"]+)|No rule to make target [`']([^']+)'\./.exec(
      error,
    )
  const name = missing?.slice(1).find(Boolean)
  return name !== undefined && (name === program || words.includes(name))
}

function outcomeOfCommand(steps: Step[], runs: CheckRun[], exit: Outcome, { results = [] }: Printed): Outcome {
  const hasFailure = results.some(({ says }) => says === 'failed')
  if (runs.some(({ outcome }) => outcome === 'failed' || (outcome !== 'passed' && hasFailure))) return 'failed'
  // `grep` fails when it finds nothing, which says nothing of what it read.
  const last = steps.at(-1)
  if (exit === 'failed')
    return last && isGrep(last) && runs.some(({ step }) => step.filters.includes(last)) ? 'unknown' : exit
  if (exit !== 'passed') return exit
  const hidden = (step: Step): boolean =>
    !step.decides && step.filters.length > 0 && !step.isFilter && !isReadOnlyStep(step)
  const isKnown = runs.length > 0 ? runs.every(({ outcome }) => outcome === 'passed') : !steps.some(hidden)
  return isKnown ? 'passed' : 'unknown'
}

/** Whether the exit code alone gives a command's outcome: no step of it is piped, or hidden by a later one. */
export const isToldByExit = (steps: Step[]): boolean =>
  steps.every(({ decides, filters }) => decides && filters.length === 0)

/** Judges a command and each check in it: by the exit code where that is the check's own, else by what it printed. */
export function judgeCommand(steps: Step[], exit: Outcome, printed: Printed = { lines: -1 }): JudgedCommand {
  const checks = steps.flatMap((one, index) => {
    const step = asCheck(one)
    return step ? { step, index } : []
  })
  // The checks whose success the exit code does not prove.
  const open = checks.map(({ step }) => step).filter(({ decides }) => exit !== 'passed' || !decides)
  const acting = steps.filter(
    (step) => step.decides && !isReadOnlyStep(step) && !/^(?:export|set|source)$/.test(step.program),
  )
  const runs = checks.map(({ step, index }): CheckRun => {
    const among = open.includes(step) ? open : checks.map((check) => check.step)
    const results = (printed.results ?? []).filter((result) => couldPrint(result, among).includes(step))
    const run = (outcome: Outcome): CheckRun => ({
      step,
      index,
      outcome,
      results: results.filter(({ says }) => outcome !== 'unknown' && (says === 'failed') === (outcome === 'failed')),
    })
    if (exit === 'rejected') return run(exit)
    if (!open.includes(step)) return run('passed')
    if (neverStarted(step, printed)) return run('rejected')
    const code = echoedCode(steps, index, printed)
    if (code !== undefined) return run(code === 0 ? 'passed' : 'failed')
    const stated = statedOutcome(step, steps, open, printed)
    // Until it has ended, a failure may still come.
    if (exit === 'unknown') return run(stated === 'failed' ? stated : exit)
    const isLastToAct = exit === 'failed' && step.decides && acting.at(-1) === steps[index]
    const isBlamed = isLastToAct && (checks.length === 1 || stated === 'passed')
    return run(isBlamed ? 'failed' : stated)
  })
  // In `a && b`, b ran only if a passed.
  for (const run of runs) {
    const later = runs.some(({ index, results }) => index > run.index && results.length > 0)
    if (run.outcome === 'unknown' && run.step.decides && run.step.filters.length === 0 && later) run.outcome = 'passed'
  }
  const outcome = outcomeOfCommand(steps, runs, exit, printed)
  // A command can exit with 0 and run no test, so only its output proves that tests pass.
  for (const run of runs)
    if (run.step.kind === 'tests' && run.outcome === 'passed' && !printed.testsPassed) run.outcome = 'unknown'
  return { steps, runs, outcome }
}
