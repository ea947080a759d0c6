import { LoaderCircle, type LucideIcon } from 'lucide-react'
import { type ComponentProps, type MouseEvent, type ReactNode, useState } from 'react'
import type { Reason } from '../core/feature.ts'
import { classes } from './format.ts'
import { attempt, explain } from './toast.tsx'

export interface ButtonProps extends Omit<ComponentProps<'button'>, 'onClick' | 'disabled'> {
  /** It stays within the keyboard's reach, and says this when it is pointed at or pressed. */
  disabled?: Reason
  /** One `primary` in view at a time. `link` sits inside a line of text. */
  variant?: 'primary' | 'quiet' | 'danger' | 'link'
  icon?: LucideIcon
  /** While its promise is pending the button is busy, and if that fails a toast says why. */
  onClick?(event: MouseEvent<HTMLButtonElement>): unknown
}

export function Button(props: ButtonProps): ReactNode {
  const { variant, icon: Icon, disabled, title, onClick, className, children, ...rest } = props
  const [busy, setBusy] = useState(false)

  async function click(event: MouseEvent<HTMLButtonElement>): Promise<void> {
    if (disabled) return explain(disabled)
    if (busy || !onClick) return
    setBusy(true)
    await attempt(() => onClick(event))
    setBusy(false)
  }

  return (
    <button
      type="button"
      className={classes(variant === 'link' ? 'link' : `button ${variant ?? ''}`, className)}
      aria-busy={busy}
      aria-disabled={disabled ? true : undefined}
      title={disabled || title}
      onClick={click}
      {...rest}
    >
      {Icon && (busy ? <LoaderCircle className="spin" /> : <Icon />)}
      {children}
    </button>
  )
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }): ReactNode {
  return <Button variant="quiet" className="square" aria-label={label} title={label} {...rest} />
}
