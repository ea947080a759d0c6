import { Checkbox, openDialog } from '../kit/index.ts'
import { InstallDialog } from './dialog.tsx'

interface Restorable {
  checkpoint: string
  /** It was taken on this machine. */
  own: boolean
  label: 'Restore' | 'Apply'
  description: string
}

export function openRestore({ checkpoint, own, label, description }: Restorable): void {
  openDialog(() => (
    <InstallDialog
      title="Restore this checkpoint"
      label={label}
      description={`${description} You can undo this for 14 days.`}
      name="restore"
      input={{ checkpoint }}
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
