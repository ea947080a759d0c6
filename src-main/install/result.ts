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
import { type InstallPreview, launchOf } from './preview.ts'
import { leftOutOf, planNotes, plannedSteps, putElsewhereBy } from './work/describe.ts'
import { changesCheckout, treesOf } from './work/plan.ts'
import type { WorkStep } from './work/steps.ts'

/** The result of an install, as the command line and the window both show it. */
interface InstallOutcome {
  /** In sentences. */
  done: string[]
  /** What was done to each file of the working trees. */
  files: Pick<WorkStep, 'action' | 'path'>[]
  elsewhere: LeftOut[]
  leftOut: LeftOut[]
  /** Other differences from the checkpoint, in sentences. */
  notes: string[]
  /** Why the uncommitted work was not applied, if it was not. */
  pending: string | null
  /** A fetch may let that work be applied. */
  needsFetch: boolean
}

export interface Installed
  extends Pick<
    InstallPreview,
    | 'checkpoint'
    | 'agent'
    | 'title'
    | 'from'
    | 'as'
    | 'relation'
    | 'cwd'
    | 'installs'
    | 'nothingToDo'
    | 'changes'
    | 'holdings'
  > {
  /** What an undo takes. Null where there was nothing to do. */
  id: string | null
  session: string
  launch: Launch | null
  /** The relief that waits for the person. */
  relief: string | null
  /** What was found in the transcript on its way in. */
  findings: InstallFinding[]
  /** What became of it in the sidebar of its agent's own app, where anything was tried. */
  sidebar: string | null
  outcome: InstallOutcome
}

const findingWords: Record<InstallFinding, string> = {
  'system-prompt': "Dropped the sender's system prompt and tool definitions: this machine's own apply.",
  'permission-mode': "Dropped the sender's permission mode: this machine's own applies.",
  'damaged-lines': 'Dropped lines of the transcript that are damaged or over 64 MB.',
  'account-check':
    'The transcript records that it was once opened under another account. That record was left in, and the agent may refuse to resume it. If so, hand the session over with a packet.',
}

/** The preview says that these are dropped. The other findings are news. */
const isExpected = (finding: InstallFinding): boolean => finding === 'system-prompt' || finding === 'permission-mode'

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
  const trees = work && !work.blocked ? treesOf(work).filter(changesCheckout) : []
  const findings = [...placement.findings]
  const outcome: InstallOutcome = {
    done: [
      plan.conversation ? describeArrival(plan) : preview.summary,
      ...trees.map(({ root, steps, worktree, from, to }) => {
        const moved = worktree || from === to ? '' : `, and moved its branch forward to commit ${to?.slice(0, 10)}`
        return `Changed ${count(steps.length, 'file')} in ${root}${moved}.`
      }),
    ],
    files: work && !work.blocked ? plannedSteps(work).map(({ action, path }) => ({ action, path })) : [],
    elsewhere: [
      ...(work && !work.blocked ? putElsewhereBy(work) : []),
      ...placement.changes.flatMap(({ file, beside }) =>
        beside ? { path: file, why: `beside your own ${beside}` } : [],
      ),
    ],
    leftOut: [
      ...placement.leftOut.map((path) => ({ path, why: 'it has no safe place here, and stays in the checkpoint' })),
      ...(work ? leftOutOf(work) : []),
      ...unfiltered,
    ],
    notes: [
      ...(work ? planNotes(work) : []),
      ...plan.warnings,
      ...findings.flatMap((one) => (isExpected(one) ? [] : findingWords[one])),
    ],
    pending: work?.blocked ?? (plan.workWaits ? 'It was left for later.' : null),
    needsFetch: work?.needsFetch ?? false,
  }
  const launch = launchOf(baton, manifest, plan)
  const { checkpoint, agent, title, from, as, relation, cwd, installs, nothingToDo, changes, holdings } = preview
  return {
    ...{ checkpoint, agent, title, from, as, relation, cwd, installs, nothingToDo, changes, holdings },
    id,
    session: placement.id,
    launch,
    relief,
    findings,
    sidebar: null,
    outcome,
  }
}

function describeOutcome({ checkpoint, outcome }: Installed): string[] {
  const { done, files, elsewhere, leftOut, notes, pending, needsFetch } = outcome
  const later = `To apply it: baton restore ${checkpoint}${needsFetch ? ' --fetch' : ''}`
  const steps = files.map(({ action, path }) => `${action.padEnd(7)} ${path}`)
  return [
    ...done,
    ...listUnder('', steps).slice(1),
    ...describeLeftOut('Put elsewhere:', elsewhere),
    ...describeLeftOut('Left out:', leftOut),
    ...notes,
    ...(pending ? [`The uncommitted work was not applied. ${pending}`, later] : []),
  ]
}

export function describeInstalled({ platform }: Machine, installed: Installed, undo = 'imports undo'): string {
  const { id, checkpoint, launch, relief, findings, sidebar } = installed
  return [
    ...describeOutcome(installed),
    ...findings.filter(isExpected).map((one) => findingWords[one]),
    ...(findings.length > 0 ? [`The original is kept as checkpoint ${checkpoint}.`] : []),
    ...(sidebar ? [`Sidebar: ${sidebar}`] : []),
    ...(relief ? [`A relief waits for you: baton relief show ${relief}`] : []),
    ...(launch ? [`To resume it: ${launchLine(platform, launch)}`] : []),
    ...(id ? [`To undo: baton ${undo} ${id}`] : []),
  ].join('\n')
}
