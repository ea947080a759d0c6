import type { Launch } from '../agents/agent.ts'
import type { InstallFinding } from '../agents/installer.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Manifest } from '../checkpoints/manifest.ts'
import { describeLeftOut, type LeftOut } from '../checkpoints/work/omitted.ts'
import type { Machine } from '../system/machine.ts'
import { launchLine } from '../system/shell.ts'
import { count, listUnder } from '../system/text.ts'
import type { Placement } from './placement.ts'
import type { Plan } from './plan.ts'
import { describeFindings, type InstallPreview, launchOf } from './preview.ts'
import { planNotes, plannedSteps, putElsewhereBy } from './work/describe.ts'
import { changesTree, treesOf } from './work/plan.ts'

/** The result of an install, as the command line and the window both show it. */
interface InstallOutcome {
  /** In sentences. */
  done: string[]
  elsewhere: LeftOut[]
  leftOut: LeftOut[]
  /** Other differences from the checkpoint, in sentences. */
  notes: string[]
  /** Why the uncommitted work was not applied, if it was not. */
  pending: string | null
}

export interface Installed extends InstallPreview {
  /** What an undo takes. Null where there was nothing to do. */
  id: string | null
  session: string
  launch: Launch | null
  /** The relief that waits for the person. */
  relief: string | null
  /** What was found in the transcript, and the same in sentences. */
  findings: InstallFinding[]
  notes: string[]
  /** What became of it in the Claude desktop app's sidebar, where anything was tried. */
  sidebar: string | null
  outcome: InstallOutcome
}

function describeArrival({ route, relation, cwd, placement: { id } }: Plan & { placement: Placement }): string {
  if (route === 'packet') return `Session ${id} arrived as a packet.`
  if (route === 'consult') return `Session ${id} can now be read and searched. No agent sees it.`
  const verbs = {
    new: 'Installed',
    ahead: 'Fast-forwarded',
    diverged: 'Kept both copies, and installed this one as',
    same: 'Completed',
    behind: 'Completed',
  }
  return `${verbs[relation]} session ${id} in ${cwd}.`
}

export function buildInstallResult(
  baton: Baton,
  manifest: Manifest,
  plan: Plan & { placement: Placement },
  preview: InstallPreview,
  { id, relief, unfiltered }: { id: string | null; relief: string | null; unfiltered: LeftOut[] },
): Installed {
  const { placement, work } = plan
  const trees = work && !work.blocked ? treesOf(work).filter(changesTree) : []
  const findings = [...placement.findings]
  const outcome: InstallOutcome = {
    done: [
      plan.conversation ? describeArrival(plan) : preview.summary,
      ...trees.map(({ root, steps, worktree, from, to }) => {
        const moved = worktree || from === to ? '' : `, and moved its branch forward to commit ${to?.slice(0, 10)}`
        return `Changed ${count(steps.length, 'file')} in ${root}${moved}.`
      }),
    ],
    elsewhere: [
      ...(work && !work.blocked ? putElsewhereBy(work) : []),
      ...placement.changes.flatMap(({ file, beside }) =>
        beside ? { path: file, why: `beside your own ${beside}` } : [],
      ),
    ],
    leftOut: [
      ...placement.leftOut.map((path) => ({ path, why: 'it has no safe place here, and stays in the checkpoint' })),
      ...(preview.work?.leftOut ?? []),
      ...unfiltered,
    ],
    notes: [...(work ? planNotes(work) : []), ...plan.warnings],
    pending: work?.blocked ?? (plan.pends ? 'It was left for later.' : null),
  }
  const launch = launchOf(baton, manifest, plan)
  return {
    ...preview,
    id,
    session: placement.id,
    launch,
    relief,
    findings,
    notes: describeFindings(findings),
    sidebar: null,
    outcome,
  }
}

export function describeOutcome({ checkpoint, work, outcome }: Installed): string[] {
  const { done, elsewhere, leftOut, notes, pending } = outcome
  const later = `To apply it: baton restore ${checkpoint}${work?.plan.needsFetch ? ' --fetch' : ''}`
  const steps = work && !pending ? plannedSteps(work.plan).map(({ action, path }) => `${action.padEnd(7)} ${path}`) : []
  return [
    ...done,
    ...listUnder('', steps).slice(1),
    ...describeLeftOut('Put elsewhere:', elsewhere),
    ...describeLeftOut('Left out:', leftOut),
    ...notes,
    ...(pending ? [`The uncommitted work was not applied. ${pending}`, later] : []),
  ]
}

export function describeInstalled({ platform }: Machine, installed: Installed): string {
  const { id, checkpoint, launch, relief, notes, sidebar } = installed
  return [
    ...describeOutcome(installed),
    ...notes,
    ...(notes.length > 0 ? [`The original is kept as checkpoint ${checkpoint}.`] : []),
    ...(sidebar ? [`Claude desktop app: ${sidebar}`] : []),
    ...(relief ? [`A relief waits for you: baton relief show ${relief}`] : []),
    ...(launch ? [`To resume it: ${launchLine(platform, launch)}`] : []),
    ...(id ? [`To undo: baton imports undo ${id}`] : []),
  ].join('\n')
}
