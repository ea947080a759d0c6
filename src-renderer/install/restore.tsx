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
  const preview = (choices: Choices, options: RequestOptions) =>
    call('restore', { checkpoint, ...choices, dryRun: true }, options)
  openDialog(() => (
    <InstallDialog
      title="Restore this checkpoint"
      label={label}
      description={`${description} You can undo this for 14 days.`}
      preview={preview}
      apply={(choices, options) => call('restore', { checkpoint, ...choices, yes: true }, options)}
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
