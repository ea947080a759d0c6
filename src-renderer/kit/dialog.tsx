import { X } from 'lucide-react'
import { Dialog as Radix } from 'radix-ui'
import { createContext, type FormEvent, type ReactNode, use, useState } from 'react'
import { flushSync } from 'react-dom'
import { create } from 'zustand'
import type { Reason } from '../core/feature.ts'
import { Button, IconButton } from './button.tsx'
import { DialogForm, useForm } from './form.ts'
import { classes } from './format.ts'
import { Boundary, Notice } from './states.tsx'
import { withCode } from './ticks.tsx'

interface Opened {
  id: number
  content: ReactNode
  close(): void
}

const useDialogs = create<Opened[]>(() => [])
const Close = createContext(() => {})
let lastId = 0

export const isDialogOpen = (): boolean => useDialogs.getState().length > 0

/** Shows a component that renders a `Dialog`. `onClose` runs however it closes. */
export function openDialog(render: (close: () => void) => ReactNode, onClose?: () => void): void {
  const id = ++lastId
  const opener = document.activeElement
  function close(): void {
    // It holds the focus for as long as it is drawn.
    flushSync(() => useDialogs.setState((dialogs) => dialogs.filter((dialog) => dialog.id !== id), true))
    if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus()
    onClose?.()
  }
  useDialogs.setState((dialogs) => [...dialogs, { id, content: render(close), close }], true)
}

export function Dialogs(): ReactNode {
  return useDialogs().map(({ id, content, close }) => (
    <Close key={id} value={close}>
      <Boundary>{content}</Boundary>
    </Close>
  ))
}

interface ModalProps {
  className: string
  /** A click outside closes it. Otherwise a stray click must not throw away what was typed. */
  light?: boolean
  children: ReactNode
}

/** A bare modal layer. Most dialogs want `Dialog`. */
export function Modal({ className, light, children }: ModalProps): ReactNode {
  return (
    <Radix.Root open onOpenChange={use(Close)}>
      <Radix.Portal>
        <div className="backdrop">
          <Radix.Content
            className={className}
            aria-describedby={undefined}
            onInteractOutside={(event) => light || event.preventDefault()}
          >
            {children}
          </Radix.Content>
        </div>
      </Radix.Portal>
    </Radix.Root>
  )
}

interface DialogProps {
  title: string
  description?: ReactNode
  wide?: boolean
  /**
   * The main button, which Enter also presses. The dialog closes once `run` succeeds, unless it gives `false`. A failure
   * shows by the `Field` that it names, or else above the buttons.
   */
  submit?: { label: string; disabled?: Reason; danger?: boolean; run(): unknown }
  /** Other buttons, at the start of the footer. */
  actions?: ReactNode
  /** Stays in sight above the buttons, however far the body is scrolled. */
  warning?: ReactNode
  children?: ReactNode
}

export function Dialog({ title, description, wide, submit, actions, warning, children }: DialogProps): ReactNode {
  const close = use(Close)
  const [busy, setBusy] = useState(false)
  const { failure, attempt, clear } = useForm()
  const [shownByField, setShownByField] = useState(false)

  async function onSubmit(event: FormEvent): Promise<void> {
    event.preventDefault()
    if (!submit || submit.disabled || busy) return
    setBusy(true)
    await attempt(async () => (await submit.run()) !== false && close())
    setBusy(false)
  }

  return (
    <Modal className={classes('dialog', wide && 'wide')}>
      <form
        onSubmit={onSubmit}
        onChange={clear}
        onKeyDown={(event) => event.key === 'Enter' && (event.metaKey || event.ctrlKey) && onSubmit(event)}
      >
        <div className="dialog-head">
          <Radix.Title>{title}</Radix.Title>
          {description && <p className="muted">{withCode(description)}</p>}
        </div>
        {children && (
          <div className="dialog-body stack">
            <DialogForm value={{ failure, setShownByField }}>{children}</DialogForm>
          </div>
        )}
        {warning && <div className="dialog-warning">{warning}</div>}
        {failure && !shownByField && (
          <div className="dialog-warning" role="alert">
            <Notice tone="bad">{failure.message}</Notice>
          </div>
        )}
        <div className="dialog-foot">
          <div className="inline grow">{actions}</div>
          {submit?.disabled && <small>{submit.disabled}</small>}
          {/* Enter must not reach an Undo among the actions of a dialog that only reports. */}
          <Button autoFocus={!submit && Boolean(actions)} onClick={close}>
            {submit ? 'Cancel' : 'Done'}
          </Button>
          {submit && (
            <Button
              type="submit"
              variant={submit.danger ? 'danger' : 'primary'}
              disabled={submit.disabled}
              autoFocus={!children && Boolean(actions)}
              aria-busy={busy}
            >
              {submit.label}
            </Button>
          )}
        </div>
        <IconButton icon={X} label="Close" className="square dialog-close" onClick={close} />
      </form>
    </Modal>
  )
}
