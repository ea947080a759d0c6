import { ArrowLeft, ArrowRight, Command as CommandIcon, Keyboard, Search, Undo2 } from 'lucide-react'
import { byOrder, features, type PaletteCommand, type Screen } from '../core/feature.ts'
import { goBack, goForward, type ScreenId, showScreen } from '../core/route.ts'
import { attempt, isDialogOpen, isShortcut, openDialog, undoLatest, useOffered } from '../kit/index.ts'
import { Palette } from './palette.tsx'
import { Shortcuts } from './shortcuts.tsx'

export const screens = (): Screen[] => byOrder(features.flatMap((feature) => feature.screen ?? []))

export const shortcutOf = (screen: Screen): string =>
  screen.id === 'settings' ? 'Mod+,' : `Mod+${screens().indexOf(screen) + 1}`

export const openPalette = (): void =>
  openDialog((close) => <Palette commands={commands().filter(({ run }) => run !== openPalette)} close={close} />)

const focus = (selector: string): void => document.querySelector<HTMLElement>(selector)?.focus()

/** Goes to a screen with the keyboard on its list. */
function goTo(screen: ScreenId): void {
  showScreen(screen)
  setTimeout(() => focus('main .list'), 50)
}

function find(): void {
  if (!document.querySelector('main [type=search]')) showScreen('sessions')
  setTimeout(() => focus('main [type=search]'))
}

/** Every command that holds on any screen. */
export function commands(): PaletteCommand[] {
  return [
    ...screens().map((screen): PaletteCommand => {
      const { title, icon, id } = screen
      return { label: `Go to ${title}`, icon, shortcut: shortcutOf(screen), menu: 'Go', run: () => goTo(id) }
    }),
    ...features.flatMap((feature) => feature.commands ?? []),
    { label: 'Search', icon: Search, shortcut: 'Mod+F', menu: 'Go', run: find },
    { label: 'Back', icon: ArrowLeft, shortcut: 'Mod+[', menu: 'Go', run: goBack },
    { label: 'Forward', icon: ArrowRight, shortcut: 'Mod+]', menu: 'Go', run: goForward },
    { label: 'Undo the last action', icon: Undo2, shortcut: 'Mod+Z', run: undoLatest },
    { label: 'Command palette', icon: CommandIcon, shortcut: 'Mod+K', menu: 'Go', run: openPalette },
    {
      label: 'Keyboard shortcuts',
      icon: Keyboard,
      shortcut: 'Mod+/',
      menu: 'Help',
      run: () => openDialog(() => <Shortcuts commands={commands()} />),
    },
  ]
}

export function runCommand(label: string): void {
  const command = commands().find((command) => command.label === label)
  if (command && !isDialogOpen()) void attempt(command.run)
}

export function onKeyDown(event: KeyboardEvent): void {
  if (event.defaultPrevented || event.repeat || isDialogOpen()) return
  const typing = (event.target as Element).matches(
    'textarea, select, [role^=menu], input:not([type=radio], [type=checkbox])',
  )
  // The list's own keys work wherever the focus is, and arrows do where nothing else has it.
  const listKey = /^[jk]$/.test(event.key) || (event.target === document.body && /^Arrow(Up|Down)$/.test(event.key))
  if (listKey && !typing && event.isTrusted && !event.ctrlKey && !event.metaKey) {
    event.preventDefault()
    focus('main .list')
    document.activeElement?.dispatchEvent(new KeyboardEvent('keydown', { key: event.key, bubbles: true }))
    return
  }
  const action = [...useOffered.getState().actions, ...commands()].find(
    ({ shortcut }) => shortcut && isShortcut(event, shortcut),
  )
  if (!action || (typing && (action.shortcut === 'Mod+Z' || !action.shortcut?.startsWith('Mod')))) return
  event.preventDefault()
  void attempt(action.run)
}
