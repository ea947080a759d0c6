import type { ReactNode } from 'react'
import { about } from '../core/desktop.ts'

const mac = about.platform === 'darwin'
const symbols: Record<string, string> = mac ? { Mod: '⌘', Shift: '⇧', Alt: '⌥', Enter: '↩' } : { Mod: 'Ctrl' }

export function isShortcut(event: KeyboardEvent, shortcut: string): boolean {
  const keys = shortcut.split('+')
  const key = keys.at(-1) ?? ''
  // Some keyboards need Shift to type a digit or a sign.
  const shiftMatters = /^[a-z]/i.test(key)
  return (
    event.key.toLowerCase() === key.toLowerCase() &&
    (mac ? event.metaKey : event.ctrlKey) === keys.includes('Mod') &&
    event.altKey === keys.includes('Alt') &&
    (!shiftMatters || event.shiftKey === keys.includes('Shift'))
  )
}

export function shortcutText(shortcut: string): string {
  return shortcut
    .split('+')
    .map((key) => symbols[key] ?? key)
    .join(mac ? '' : '+')
}

export function ShortcutKeys({ shortcut }: { shortcut: string }): ReactNode {
  return <kbd>{shortcutText(shortcut)}</kbd>
}
