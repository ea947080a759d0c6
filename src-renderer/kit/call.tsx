import type { InputOf, OperationName, ResultOf } from '../../src-main/api/operations.ts'
import { type RequestOptions, request } from '../core/request.ts'
import { Dialog, openDialog } from './dialog.tsx'
import { Code } from './text.tsx'
import { dismissToast, showProgress } from './toast.tsx'

/**
 * Performs an operation as the person. The core then says what changed. Unless `options` say otherwise, progress
 * shows in a toast that can cancel, and a preview in a dialog. Throws a `CallError`. Give `reads` where an operation that can
 * write only reads this time, so that nothing is asked again.
 */
export async function call<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  options: RequestOptions & { reads?: true } = {},
): Promise<ResultOf<Name>> {
  const cancel = new AbortController()
  try {
    const json = await request(options.reads ? 'query' : 'call', name, input, {
      onProgress: (progress) => showProgress(cancel, progress, () => cancel.abort()),
      confirm: (preview) => confirm({ title: 'Go ahead with this?', preview }),
      ...options,
      signal: options.signal ? AbortSignal.any([options.signal, cancel.signal]) : cancel.signal,
    })
    return JSON.parse(json)
  } finally {
    dismissToast(cancel)
  }
}

interface Question {
  title: string
  description?: string
  preview?: string
  label?: string
  danger?: boolean
}

/** Asks first. For what has no undo. */
export function confirm({ title, description, preview, label = 'Go ahead', danger }: Question): Promise<boolean> {
  return new Promise((resolve) => {
    openDialog(
      () => (
        <Dialog
          title={title}
          description={description}
          wide={!!preview}
          submit={{ label, danger, run: () => resolve(true) }}
        >
          {preview && <Code label="Preview">{preview}</Code>}
        </Dialog>
      ),
      () => resolve(false),
    )
  })
}
