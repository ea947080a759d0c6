import type { ReactNode } from 'react'
import { Dialog, Failure, Loading } from '../kit/index.ts'
import { type Install, type InstallRequest, type Shown, useInstallPlan } from './plan.tsx'
import { useProgress } from './progress.tsx'

interface InstallDialogProps<Name extends Install> extends InstallRequest<Name> {
  /** The title until the preview gives one. */
  title: string
  description: string
  actions?(preview: Shown<Name>): ReactNode
  /** Shows a failure of the preview in its own way, if it gives anything. */
  onFailure?(error: Error): ReactNode
}

export function InstallDialog<Name extends Install>(props: InstallDialogProps<Name>): ReactNode {
  const { title, description } = props
  const { bar: applying, during } = useProgress()
  const { error, bar, plan } = useInstallPlan(props)
  if (!plan) {
    return (
      (error && props.onFailure?.(error)) || (
        <Dialog title={title} description={description}>
          {error ? <Failure error={error} /> : bar || <Loading label="Working out what would change…" />}
        </Dialog>
      )
    )
  }
  const { preview, submit, warning, view } = plan
  return (
    <Dialog
      wide
      title={preview.title ?? title}
      description={description}
      submit={submit && { ...submit, run: () => during(submit.run) }}
      actions={applying || bar || props.actions?.(preview)}
      warning={warning}
    >
      {view}
    </Dialog>
  )
}
