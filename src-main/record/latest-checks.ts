import { clip, oneLine } from '../system/text.ts'
import { nameOfCheck } from './checks.ts'
import type { Commands } from './commands.ts'
import { type CallRecord, type Digest, type Digested, refOf } from './digest.ts'
import type { CheckRun } from './outcomes.ts'
import { briefPath, isInside, pathInCommand } from './paths.ts'
import type { Check } from './record.ts'
import { isPlainRead, type Step } from './shell.ts'
import { isDelegation, isShellPlumbing } from './tools.ts'
import { isAccountedFor, writesBySteps, writesOf } from './writes.ts'

function folderOf(work: CallRecord, { step }: CheckRun): string {
  const folder = pathInCommand(work, step.folder).replace(/(?<=.)[\\/]$/, '')
  if (/^[~$]/.test(folder)) return folder
  return folder === '.' || (isInside(work.cwd, folder) && isInside(folder, work.cwd)) ? '' : briefPath(work.cwd, folder)
}

/** A run of some tests belongs with the runs of all that have the same command, or whose output is the same runner's. */
const suitesOf = ({ step, results }: CheckRun, folder: string): string[] =>
  [step.suite, ...results.flatMap(({ runner }) => (/^(?:task|compiler)$/.test(runner) ? [] : runner))].map(
    (suite) => `${step.kind} ${folder} ${suite}`,
  )

/** A step that may have changed files which the record does not name. */
interface Unaccounted {
  step: string
  time: number
}

/** How much of such a step is kept. Views shorten it, after they have redacted it. */
const longestStep = 20_000

const nameOfStep = ({ text }: Step): string => oneLine(clip(text, longestStep))

/** The name of a call that is no command, if that call may have changed files which the record does not name. */
function unaccountedTool({ tool, files, ownFile, outcome }: CallRecord, hasSubagents: boolean): string | undefined {
  if (outcome === 'rejected' || ownFile || isShellPlumbing(tool) || (hasSubagents && isDelegation(tool)))
    return undefined
  return files && (outcome === 'passed' || outcome === 'failed') ? undefined : tool
}

/** The steps outside the main transcript's calls: the subagents', and the shell lines that the person ran. */
function changesBeside(
  main: Digest,
  subagents: Digested[],
  commands: Commands,
): { edits: [file: string, time: number][]; last: Unaccounted | undefined } {
  const edits = new Map<string, number>()
  let last: Unaccounted | undefined
  const cwd = main.about.cwd ?? ''
  const typed = main.instructions.flatMap(({ kind, text, at, time }): CallRecord[] =>
    kind === 'shell' ? [{ at, time, cwd, tool: 'shell', command: text, outcome: 'passed' }] : [],
  )
  for (const call of [...subagents.flatMap(({ digest }) => digest.work), ...typed]) {
    // A step whose time is not recorded may have come at any time.
    const { command, outcome, time = Number.POSITIVE_INFINITY } = call
    for (const file of writesOf(call).map((one) => briefPath(cwd, one)))
      edits.set(file, Math.max(edits.get(file) ?? 0, time))
    if (outcome === 'rejected' || (last && last.time > time) || isPlainRead(command ?? '')) continue
    const open = command === undefined ? undefined : commands.steps(command).findLast((one) => !isAccountedFor(one))
    const step = command === undefined ? unaccountedTool(call, true) : open && nameOfStep(open)
    if (step) last = { step, time }
  }
  return { edits: [...edits], last }
}

/** The last run of each check, in order of running. An edit that a rewind abandoned may still be on disk, so it counts. */
export function latestChecks(main: Digest, subagents: Digested[], commands: Commands): Check[] {
  const beside = changesBeside(main, subagents, commands)
  const hasSubagents =
    main.work.some(({ by }) => by) ||
    (subagents.length > 0 && [...main.subagents.keys()].every((id) => subagents.some((one) => one.id === id)))
  const editedLater = new Map<string, string>()
  let unaccounted: string | undefined
  const seen = new Set<string>()
  const ranWhole = new Set<string>()
  const checks: Check[] = []

  function noteEdits({ cwd }: CallRecord, files: string[]): void {
    for (const file of files) if (!editedLater.has(file)) editedLater.set(file, briefPath(cwd, file))
  }

  function add(work: CallRecord, run: CheckRun): void {
    const { step, outcome, results } = run
    const folder = folderOf(work, run)
    const key = `${folder} ${nameOfCheck(step)}`
    if (seen.has(key)) return
    seen.add(key)
    const suites = suitesOf(run, folder)
    const superseded = step.partial && suites.some((suite) => ranWhole.has(suite))
    if (!step.partial && outcome !== 'unknown') for (const suite of suites) ranWhole.add(suite)
    const isLater = (time: number): boolean => time >= (work.time ?? 0)
    const editedBeside = beside.edits.filter(([, time]) => isLater(time)).map(([file]) => file)
    const possiblyChangedBy = unaccounted ?? (beside.last && isLater(beside.last.time) ? beside.last.step : undefined)
    const error = outcome === 'failed' ? commands.printed(work)?.error : undefined
    checks.push({
      kind: step.kind,
      command: work.command ?? '',
      step: step.text,
      folder,
      partial: step.partial,
      superseded,
      outcome,
      lines: results.map(({ line }) => line),
      ...(error && { error }),
      ref: refOf(work.at),
      editedSince: [...new Set([...editedLater.values(), ...editedBeside])].sort(),
      ...(possiblyChangedBy && { possiblyChangedBy }),
    })
  }

  /** The commands whose earlier runs can add nothing, since a later run in the same place has been counted. */
  const counted = new Set<string>()
  for (const work of main.work.toReversed()) {
    const { command, outcome, cwd, folder } = work
    if (command === undefined) {
      noteEdits(work, writesOf(work))
      unaccounted ??= unaccountedTool(work, hasSubagents)
      continue
    }
    const place = `${cwd}\0${folder}\0${command}`
    if (outcome === 'rejected' || isPlainRead(command) || counted.has(place)) continue
    const { steps, runs } = commands.judge(work)
    const counts = !work.by && main.isLive(work.at)
    if (counts && runs.every((run) => run.outcome !== 'rejected')) counted.add(place)
    const written = writesBySteps(work, steps)
    // A step that edits makes the checks before it stale, also those of the same command.
    for (const [index, step] of [...steps.entries()].reverse()) {
      const run = runs.find((one) => one.index === index)
      if (run && run.outcome !== 'rejected' && counts) add(work, run)
      noteEdits(work, written[index] ?? [])
      if (!unaccounted && !isAccountedFor(step)) unaccounted = nameOfStep(step)
    }
  }
  return checks.reverse()
}
