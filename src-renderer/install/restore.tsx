import type { InstallPreview } from '../../src-main/install/preview.ts'
import type { RequestOptions } from '../core/request.ts'
import { Checkbox, call, openDialog } from '../kit/index.ts'
import { type Choices, InstallDialog } from './dialog.tsx'

interface Restorable {
  checkpoint: string
  /** It was taken on this machine. */
  own: boolean
  label: 'Restore' | 'Apply'
  description: string
}

export function openRestore({ checkpoint, own, label, description }: Restorable): void {
  const preview = async (choices: Choices, options: RequestOptions): Promise<InstallPreview> =>
    (await call('restore', { checkpoint, ...choices, dryRun: true }, options)).preview as InstallPreview
  openDialog(() => (
    <InstallDialog
      title="Restore this checkpoint"
      label={label}
      description={`${description} You can undo this for 14 days.`}
      preview={preview}
      apply={async (choices, options) => (await call('restore', { checkpoint, ...choices, yes: true }, options)).result}
      more={(_, { all = false }, change) =>
        own && (
          <Checkbox
            label="Every path"
            hint="Also files that you or other sessions changed"
            checked={all}
            onChange={(on) => change({ all: on })}
          />
        )
      }
    />
  ))
}
