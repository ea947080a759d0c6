import { LoaderCircle, type LucideIcon } from 'lucide-react'
import { type ComponentProps, type MouseEvent, type ReactNode, useState } from 'react'
import { classes } from './format.ts'
import { attempt } from './toast.tsx'

export interface ButtonProps extends Omit<ComponentProps<'button'>, 'onClick'> {
  /** One `primary` in view at a time. `link` sits inside a line of text. */
  variant?: 'primary' | 'quiet' | 'danger' | 'link'
  icon?: LucideIcon
  /** While its promise is pending the button is busy, and if that fails a toast says why. */
  onClick?(event: MouseEvent<HTMLButtonElement>): unknown
}

export function Button({ variant, icon: Icon, onClick, className, children, ...rest }: ButtonProps): ReactNode {
  const [busy, setBusy] = useState(false)

  async function click(event: MouseEvent<HTMLButtonElement>): Promise<void> {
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
