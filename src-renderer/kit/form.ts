import { createContext, useState } from 'react'
import { CallError, isDeclined } from '../core/request.ts'

/** What a dialog or a `Field` around a control does with its failures. */
export interface Form {
  /** The latest failure, and the field that it names. */
  failure?: { message: string; field?: string }
  /** Runs what the person asked for, and keeps its failure. False if it failed. */
  attempt(work: () => unknown): Promise<boolean>
  clear(): void
}

export function useForm(): Form {
  const [failure, setFailure] = useState<Form['failure']>()
  return {
    failure,
    async attempt(work) {
      setFailure(undefined)
      try {
        await work()
        return true
      } catch (error) {
        const field = error instanceof CallError ? error.field : undefined
        if (!isDeclined(error)) setFailure({ message: error instanceof Error ? error.message : String(error), field })
        return false
      }
    },
    clear: () => setFailure(undefined),
  }
}

/** The dialog's form. A `Field` that shows the failure says so, and the dialog then does not repeat it. */
export const DialogForm = createContext<{ failure: Form['failure']; setShownByField(shown: boolean): void } | null>(
  null,
)

/** The `Field` around a control: the form for what the control saves by itself, and the attributes that it takes. */
export const FieldForm = createContext<{ form: Form; aria: object } | null>(null)
