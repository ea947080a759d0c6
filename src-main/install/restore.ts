import type { Baton } from '../catalog/baton.ts'
import { type Checkpoint, withCheckpoint } from '../checkpoints/records.ts'
import { formatTime } from '../checkpoints/wording.ts'
import type { LeftOut } from '../checkpoints/work/omitted.ts'
import { Refusal } from '../system/errors.ts'
import { oneLine } from '../system/text.ts'
import { type InstallControls, install } from './apply.ts'
import type { InstallOptions } from './options.ts'
import { type InstallPreview, previewInstall } from './preview.ts'
import { describeInstalled, type Installed } from './result.ts'
import { notItsOwn } from './work/describe.ts'

export type RestoreOptions = Pick<InstallOptions, 'cwd' | 'all' | 'fetch' | 'withSettings'> & { dryRun: boolean }

export type Restored = { text: string } & (({ dryRun: true } & InstallPreview) | ({ dryRun: false } & Installed))

function describe({ id, title, takenAt }: Checkpoint, lines: (string | undefined)[], leftOut: LeftOut[] = []): string {
  const heading = `Checkpoint ${id} of "${oneLine(title ?? 'Untitled')}", taken ${formatTime(takenAt)}`
  const narrowed = leftOut.some(({ why }) => why === notItsOwn)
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
  const ask = ({ refusal, summary, work, warnings }: InstallPreview): string =>
    describe(checkpoint, refusal ? [refusal.message] : [summary, work?.text, ...warnings], work?.leftOut)
  return withCheckpoint(baton, id, async (snapshot): Promise<Restored> => {
    if (given.dryRun) {
      const preview = await previewInstall(baton, snapshot, options, controls)
      return { ...preview, dryRun: true, text: ask(preview) }
    }
    const installed = await install(baton, snapshot, options, controls, ask)
    const { pending, needsFetch, leftOut } = installed.outcome
    const hint = needsFetch && !given.fetch ? ' To fetch now, add --fetch.' : ''
    if (installed.nothingToDo && pending) throw new Refusal('cannot-restore', pending + hint, { plain: pending })
    const result = { ...installed, launch: installed.installs || origin !== null ? installed.launch : null }
    const text = describe(checkpoint, [describeInstalled(baton.machine, result, 'restore undo')], leftOut)
    return { ...result, dryRun: false, text }
  })
}
