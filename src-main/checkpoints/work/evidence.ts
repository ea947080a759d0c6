import type { CallRecord } from '../../record/digest.ts'
import { absolutePath, briefPath, pathInCommand } from '../../record/paths.ts'
import { changedFiles, type SessionRecord } from '../../record/record.ts'
import {
  gitWords,
  inFolder,
  isPlainRead,
  isReadOnlyStep,
  operandsOf,
  parseSteps,
  type Step,
} from '../../record/shell.ts'
import { isAccountedFor, writesOf } from '../../record/writes.ts'
import { minute } from '../../system/time.ts'

/** What a session's record shows that it did to files and to git. */
export interface Evidence {
  startedAt: number | null
  /** Every file that it wrote or deleted, on any machine. Relative where that lay inside the session's folder. */
  written: string[]
  /** The same in order, by absolute path, so that only what it did on this machine matches a tree here. */
  touched: { file: string; at: number; removed?: boolean }[]
  /** When the program started that it was running at `time`, if that may write files which the record cannot name. */
  findRunAt(time: number): number | undefined
  /** The arguments of its git commands that change something, such as `stash` or the name of a branch. */
  gitWords: ReadonlySet<string>
  /** The folders in which it ran a program that may change something. */
  listFolders(): string[]
}

const longestRun = 10 * minute

/** The paths that a step deletes, or puts back as they were committed. */
function removedBy(step: Step): string[] {
  const [verb, ...rest] = gitWords(step)
  const named = verb ? operandsOf({ ...step, words: [verb, ...rest] }, /^(-s|--source)$/) : operandsOf(step)
  const has = (option: RegExp): boolean => rest.some((word) => option.test(word))
  if (verb && step.words.slice(0, -rest.length).includes('-C')) return []
  if (/^(rm|unlink|Remove-Item)$/.test(step.program)) return named
  if (step.program === 'mv' || verb === 'mv') return named.slice(0, -1)
  if (verb === 'rm' || verb === 'clean') return has(/^(--cached|--dry-run|-\w*n\w*)$/) ? [] : named
  if (verb === 'restore') return has(/^(--staged|-S)$/) && !has(/^(--worktree|-W)$/) ? [] : named
  if (verb !== 'checkout' || has(/^(-[bB]|--ours|--theirs)$/)) return []
  // Without `--`, a plain word is more likely a branch than a file.
  return rest.includes('--') ? rest.slice(rest.indexOf('--') + 1) : named.filter((word) => /\w\.\w+$/.test(word))
}

export function evidenceOf(record: Pick<SessionRecord, 'calls' | 'writes' | 'startedAt' | 'endedAt'>): Evidence {
  const { calls, startedAt, endedAt } = record
  const stepsOf = ({ command, outcome }: CallRecord): Step[] =>
    command === undefined || outcome === 'rejected' || isPlainRead(command) ? [] : parseSteps(command)
  const words = new Set<string>()
  const touched: Evidence['touched'] = []
  for (const call of calls) {
    const { time: at = 0, cwd, command = '', outcome, deletes = [] } = call
    const steps = /\b(git|rm|mv|unlink|Remove-Item)\b/.test(command) ? stepsOf(call) : []
    for (const step of steps) if (!isReadOnlyStep(step)) for (const word of gitWords(step)) words.add(word)
    const removed = [
      ...deletes.map((path) => absolutePath(cwd, path)),
      ...steps.flatMap((step) => removedBy(step).map((path) => pathInCommand(call, inFolder(step, path)))),
    ]
    for (const file of writesOf(call)) touched.push({ file, at })
    for (const file of outcome === 'passed' ? removed : []) touched.push({ file, at, removed: true })
  }
  const isOpaque = new Map<CallRecord, boolean>()
  function findRunAt(time: number): number | undefined {
    const call = time <= (endedAt ?? 0) ? calls.findLast((one) => (one.time ?? 0) <= time) : undefined
    if (!call?.time || time > call.time + longestRun) return undefined
    if (!isOpaque.has(call))
      isOpaque.set(call, !stepsOf(call).every((step) => isAccountedFor(step) || removedBy(step).length > 0))
    return isOpaque.get(call) ? call.time : undefined
  }
  const foldersOf = (call: CallRecord): string[] =>
    stepsOf(call).flatMap((step) => {
      const named = step.program === 'git' && step.words[1] === '-C' ? step.words[2] : undefined
      return isReadOnlyStep(step) ? [] : briefPath(call.cwd, pathInCommand(call, inFolder(step, named ?? '.')))
    })
  const listFolders = (): string[] => [...new Set(calls.flatMap(foldersOf))]
  return { startedAt, written: changedFiles(record), touched, findRunAt, gitWords: words, listFolders }
}
