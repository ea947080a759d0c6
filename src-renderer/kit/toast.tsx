import { CircleAlert, CircleCheck, Info, LoaderCircle, X } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'
import type { Progress } from '../../src-main/api/define-operation.ts'
import type { Action } from '../core/feature.ts'
import { isDeclined } from '../core/request.ts'
import { withCode } from './ticks.tsx'

interface Toast {
  message: string
  kind: 'done' | 'hint' | 'error' | 'progress'
  action?: Action
  /** Its action is an undo, which the keyboard can take. */
  undoes?: boolean
  progress?: Progress
}

const useToasts = create<ReadonlyMap<object, Toast>>(() => new Map())
const mostShown = 4

function put(key: object, toast: Toast): void {
  useToasts.setState((toasts) => new Map([...new Map(toasts).set(key, toast)].slice(-mostShown)), true)
}

export function dismissToast(key: object): void {
  useToasts.setState((toasts) => new Map([...toasts].filter(([other]) => other !== key)), true)
}

/** Says that something was done. Prefer an `undo` here to asking first. */
export function toast(message: string, { undo, action }: { undo?(): unknown; action?: Action } = {}): void {
  const key = {}
  put(key, { message, kind: 'done', action: undo ? { label: 'Undo', run: undo } : action, undoes: Boolean(undo) })
  setTimeout(() => dismissToast(key), undo || action ? 15_000 : 4000)
}

const hintKey = {}
const failureKey = {}

/** Says why something cannot be used. */
export function explain(reason: string): void {
  put(hintKey, { message: reason, kind: 'hint' })
  setTimeout(() => dismissToast(hintKey), 4000)
}

/** Says that something went wrong, until it is dismissed or the next failure takes its place. */
export const showFailure = (message: string): void => put(failureKey, { message, kind: 'error' })

export function showProgress(key: object, progress: Progress, cancel: () => void): void {
  put(key, { message: progress.label, kind: 'progress', progress, action: { label: 'Cancel', run: cancel } })
}

/** Runs what the person asked for. A failure stays on screen until dismissed; their own "no" is not one. */
export async function attempt(work: () => unknown): Promise<void> {
  try {
    await work()
  } catch (error) {
    if (isDeclined(error)) return
    showFailure(error instanceof Error ? error.message : String(error))
  }
}

/** Takes the newest undo that is on offer. */
export function undoLatest(): void {
  const latest = [...useToasts.getState()].findLast(([, { undoes }]) => undoes)
  if (latest) takeAction(...latest)
}

function takeAction(key: object, { action }: Toast): void {
  dismissToast(key)
  if (action) void attempt(action.run)
}

const icons = { done: CircleCheck, hint: Info, error: CircleAlert, progress: LoaderCircle }

export function Toasts(): ReactNode {
  return (
    <section className="toasts" aria-label="Notices" aria-live="polite">
      {[...useToasts()].map(([key, toast], index) => {
        const Icon = icons[toast.kind]
        return (
          // biome-ignore lint/suspicious/noArrayIndexKey: a toast holds no state
          <div key={index} className={`toast ${toast.kind}`} role={toast.kind === 'error' ? 'alert' : 'status'}>
            <Icon className={toast.kind === 'progress' ? 'spin' : undefined} />
            <div className="grow">
              {withCode(toast.message)}
              {toast.progress?.total ? (
                <progress aria-label={toast.message} value={toast.progress.done} max={toast.progress.total} />
              ) : null}
            </div>
            {toast.action && (
              <button type="button" className="button" onClick={() => takeAction(key, toast)}>
                {toast.action.label}
              </button>
            )}
            {toast.kind !== 'progress' && (
              <button
                type="button"
                className="button quiet square"
                aria-label="Dismiss"
                onClick={() => dismissToast(key)}
              >
                <X />
              </button>
            )}
          </div>
        )
      })}
    </section>
  )
}
