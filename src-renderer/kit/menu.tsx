import { Ellipsis } from 'lucide-react'
import { DropdownMenu } from 'radix-ui'
import { type ReactElement, type ReactNode, useRef } from 'react'
import type { Action } from '../core/feature.ts'
import { Button, type ButtonProps, IconButton } from './button.tsx'
import { classes } from './format.ts'
import { ShortcutKeys, shortcutText } from './shortcut.tsx'
import { attempt } from './toast.tsx'

export function ActionButton({
  action,
  variant,
  ref,
}: { action: Action } & Pick<ButtonProps, 'variant' | 'ref'>): ReactNode {
  const { label, icon, shortcut, danger, disabled, run } = action
  return (
    <Button
      ref={ref}
      variant={danger ? 'danger' : variant}
      icon={icon}
      disabled={disabled}
      title={shortcut && `${label} (${shortcutText(shortcut)})`}
      // Ignores the second click of a double click, which may land on a button that has just replaced the first.
      onClick={({ detail }) => detail < 2 && run()}
    >
      {label}
    </Button>
  )
}

interface MenuProps {
  label: string
  actions: (Action | false | null | undefined)[]
  /** The button that opens it, where "…" will not do. */
  children?: ReactElement
}

export function Menu({ label, actions, children }: MenuProps): ReactNode {
  const trigger = useRef<HTMLButtonElement>(null)
  const chosen = useRef<Action['run']>(undefined)
  /** The action runs once the focus is back, so that a dialog knows where to return it. */
  function onClosed(event: Event): void {
    const run = chosen.current
    chosen.current = undefined
    if (!run) return
    event.preventDefault()
    trigger.current?.focus()
    void attempt(run)
  }
  const shown = actions.filter((action) => !!action)
  if (shown.length === 0) return null
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild ref={trigger}>
        {children ?? <IconButton icon={Ellipsis} label={label} />}
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="menu"
          aria-label={label}
          align="end"
          sideOffset={4}
          collisionPadding={8}
          onCloseAutoFocus={onClosed}
        >
          {shown.map(({ label, icon: Icon, shortcut, danger, disabled, run }) => (
            <DropdownMenu.Item
              key={label}
              className={classes('menu-item', danger && 'danger')}
              disabled={Boolean(disabled)}
              onSelect={() => {
                chosen.current = run
              }}
            >
              {Icon && <Icon />}
              <span className="grow truncate">
                {label}
                {disabled && <small>{disabled}</small>}
              </span>
              {shortcut && <ShortcutKeys shortcut={shortcut} />}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  )
}
