import type { Launch } from '../agents/agent.ts'
import type { Baton } from '../catalog/baton.ts'
import { type Checkpoint, withCheckpoint } from '../checkpoints/records.ts'
import { formatTime } from '../checkpoints/wording.ts'
import { Refusal } from '../system/errors.ts'
import { oneLine } from '../system/text.ts'
import { type InstallControls, install } from './apply.ts'
import type { InstallOptions } from './plan.ts'
import { type InstallPreview, previewInstall } from './preview.ts'
import { describeOutcome, type Installed } from './result.ts'
import { treesOf } from './work/plan.ts'

export type RestoreOptions = Pick<InstallOptions, 'cwd' | 'all' | 'fetch' | 'withSettings'> & { dryRun: boolean }

export interface Restored
  extends Pick<InstallPreview, 'checkpoint' | 'installs' | 'work' | 'cwd' | 'nothingToDo' | 'fingerprint'> {
  /** What happens to the conversation, in a sentence. */
  conversation: string
  /** Why it cannot be done. */
  refusal: string | null
  /** What an undo takes. Null where nothing was done. */
  id: string | null
  launch: Launch | null
  /** The whole of the install that a restore is: its preview in a dry run, else its result. */
  preview: InstallPreview | null
  result: Installed | null
  text: string
}

const refusalOf = ({ refusal, nothingToDo, work }: InstallPreview): string | null =>
  refusal?.message ?? ((nothingToDo && work?.plan.blocked) || null)

function describe({ id, title, takenAt }: Checkpoint, { work }: InstallPreview, lines: (string | undefined)[]): string {
  const heading = `Checkpoint ${id} of "${oneLine(title ?? 'Untitled')}", taken ${formatTime(takenAt)}`
  const narrowed = work && treesOf(work.plan).some(({ skipped }) => skipped.some(({ why }) => why === 'not-its-own'))
  return [heading, ...lines, narrowed && 'To restore every path, add --all.'].filter(Boolean).join('\n')
}

/** A checkpoint from another machine is an import like any other. One from here puts its own work back over what is there. */
export function restore(
  baton: Baton,
  checkpoint: Checkpoint,
  given: RestoreOptions,
  controls: InstallControls,
): Promise<Restored> {
  const { id, origin } = checkpoint
  const options = { ...given, restore: true, own: origin === null, from: origin ?? undefined }
  const ask = (shown: InstallPreview): string =>
    describe(
      checkpoint,
      shown,
      shown.refusal ? [shown.refusal.message] : [shown.summary, shown.work?.text, ...shown.warnings],
    )
  const factsOf = (shown: InstallPreview) => {
    const { installs, work, cwd, nothingToDo, fingerprint, summary } = shown
    return {
      checkpoint: id,
      conversation: summary,
      installs,
      work,
      cwd,
      refusal: refusalOf(shown),
      nothingToDo,
      fingerprint,
    }
  }
  return withCheckpoint(baton, id, async (snapshot) => {
    if (given.dryRun) {
      const preview = await previewInstall(baton, snapshot, options, controls)
      return { ...factsOf(preview), id: null, launch: null, preview, result: null, text: ask(preview) }
    }
    const result = await install(baton, snapshot, options, controls, ask)
    const refusal = refusalOf(result)
    const hint = result.work?.plan.needsFetch && !given.fetch ? ' To fetch now, add --fetch.' : ''
    if (refusal) throw new Refusal('cannot-restore', refusal + hint)
    const launch = result.installs || origin !== null ? result.launch : null
    const text = describe(checkpoint, result, describeOutcome(result))
    return { ...factsOf(result), id: result.id, launch, preview: null, result, text }
  })
}
