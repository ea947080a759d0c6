import type { Check } from './brief.ts'
import { nameOfCheck } from './checks.ts'
import { type CallRecord, type Digest, type Digested, refOf } from './digest.ts'
import { isPlainLook, type Lister, pathInCommand } from './lister.ts'
import type { CheckRun } from './outcomes.ts'
import { briefPath, isInside } from './paths.ts'

/** When subagents last edited each file. An edit whose time is not recorded may have come at any time. */
function subagentEdits(subagents: Digested[], cwd: string, lister: Lister): [file: string, time: number][] {
  const times = new Map<string, number>()
  for (const work of subagents.flatMap(({ digest }) => digest.work)) {
    const written =
      work.outcome === 'rejected' ? [] : lister.judged(work).steps.flatMap((step) => lister.written(work, step, cwd))
    for (const file of [...lister.files([work], cwd), ...written])
      times.set(file, Math.max(times.get(file) ?? 0, work.time ?? Number.POSITIVE_INFINITY))
  }
  return [...times]
}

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

/** The last run of each check, in order of running. An edit that a rewind abandoned may still be on disk, so it counts. */
export function latestChecks(main: Digest, subagents: Digested[], lister: Lister): Check[] {
  const beside = subagentEdits(subagents, main.about.cwd ?? '', lister)
  const editedLater = new Set<string>()
  const seen = new Set<string>()
  const ranWhole = new Set<string>()
  const checks: Check[] = []

  function add(work: CallRecord, run: CheckRun): void {
    const { step, outcome, results } = run
    const folder = folderOf(work, run)
    const key = `${folder} ${nameOfCheck(step)}`
    if (seen.has(key)) return
    seen.add(key)
    const suites = suitesOf(run, folder)
    const superseded = step.partial && suites.some((suite) => ranWhole.has(suite))
    if (!step.partial && outcome !== 'unknown') for (const suite of suites) ranWhole.add(suite)
    const editedBeside = beside.filter(([, editedAt]) => editedAt >= (work.time ?? 0)).map(([file]) => file)
    const error = outcome === 'failed' ? work.printed?.error : undefined
    checks.push({
      kind: step.kind,
      command: lister.redacted(work.command ?? ''),
      step: lister.redacted(step.text),
      folder: lister.redacted(folder),
      partial: step.partial,
      superseded,
      outcome,
      lines: results.map(({ line }) => lister.redacted(line)),
      ...(error && { error: lister.redacted(error) }),
      ref: refOf(work.at),
      editedSince: [...new Set([...editedLater, ...editedBeside])].sort(),
    })
  }

  for (const work of main.work.toReversed()) {
    for (const file of lister.files([work])) editedLater.add(file)
    if (work.command === undefined || work.outcome === 'rejected' || isPlainLook(work)) continue
    const { steps, runs } = lister.judged(work)
    // A step that edits makes the checks before it stale, also those of the same command.
    for (const [index, step] of [...steps.entries()].reverse()) {
      const run = runs.find((one) => one.index === index)
      if (run && run.outcome !== 'rejected' && !work.by && main.isLive(work.at)) add(work, run)
      const isLog = runs.some((one) => one.index === index || one.step.filters.includes(step))
      if (!isLog) for (const file of lister.written(work, step)) editedLater.add(file)
    }
  }
  return checks.reverse()
}
