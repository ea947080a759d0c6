import { asCheck, changesNothing } from './checks.ts'
import type { CallRecord } from './digest.ts'
import { absolutePath, isInside, pathInCommand } from './paths.ts'
import { filesWritten, gitWords, isReadOnlyStep, parseSteps, type Step } from './shell.ts'

/** Paths that are not the project's work: logs, temporary files, git's own files, and names with a variable or a glob. */
const scratch = /^~|[$*`]|\.(?:log|out|tmp)$|[\\/]\.git[\\/]/

/** False for a command that plainly writes nothing, and so need not be parsed. */
const mayWrite = (command: string): boolean =>
  />(?!&| ?\/dev\/null)|\b(?:g?sed|perl) .*-\w*i|\b(?:tee|cp|mv|rm|touch) /.test(command)

/** The project's files that each step of a command names as written or deleted. A check's log is not among them. */
export function writesBySteps(call: CallRecord, steps: Step[]): string[][] {
  const logging = new Set(steps.flatMap((step) => (asCheck(step) ? [step, ...step.filters] : [])))
  const isWork = (file: string): boolean =>
    !scratch.test(file) && (isInside(call.cwd, file) || (!!call.folder && isInside(pathInCommand(call, ''), file)))
  return steps.map((step) =>
    logging.has(step)
      ? []
      : filesWritten(step)
          .map((file) => pathInCommand(call, file))
          .filter(isWork),
  )
}

/** The absolute paths that a call is known to have written or deleted. Every list of changed files comes from here. */
export function writesOf(call: CallRecord): string[] {
  const { command, outcome, files = [], ownFile, cwd } = call
  if (command === undefined) return outcome === 'passed' && !ownFile ? files.map((file) => absolutePath(cwd, file)) : []
  if ((outcome !== 'passed' && outcome !== 'failed') || !mayWrite(command)) return []
  const steps = parseSteps(command)
  // A command that writes and then runs a check has failed at the check. Otherwise the write itself may have failed.
  const done = outcome === 'passed' ? steps.length : Math.max(0, steps.findLastIndex(asCheck))
  return writesBySteps(call, steps).slice(0, done).flat()
}

const keepsFiles = /^(?:export|set|unset|source|exit|wait|kill|pkill|lsof|pgrep|mkdir|pushd|popd|tee|cp|mv|touch|:)$/
const gitKeepsFiles = /^(?:add|commit|push|tag|branch|remote|config|describe|shortlog|show-ref|ls-remote|check-ignore)$/

/** Whether a step is known to leave the project's files alone, apart from those that it plainly names as written. */
export function isAccountedFor(step: Step): boolean {
  const check = asCheck(step)
  if (check) return changesNothing(check)
  const { program, words } = step
  const named = filesWritten(step)
  // A glob or a variable may stand for any file.
  if (named.some((file) => /[$*`]/.test(file) && !/^(?:\/tmp\/|\$\{?TMP)/.test(file))) return false
  if (/^(?:g?sed|perl|rm)$/.test(program) && named.length > 0) return !words.some((word) => /^-f?[rR]f?$/.test(word))
  if (program === 'gh' || program === 'glab') return !/^(?:checkout|clone|download|sync|merge)$/.test(words[2] ?? '')
  return (
    isReadOnlyStep({ ...step, outputs: [] }) ||
    (keepsFiles.test(program) && (program !== 'mv' || named.length > 0)) ||
    gitKeepsFiles.test(gitWords(step)[0] ?? '') ||
    // An agent's calls of Baton itself come between its last check and its handoff.
    (program === 'baton' && words[2] !== 'export')
  )
}
