import { ArrowLeft, ArrowRight, Command as CommandIcon, Keyboard, Search, Undo2 } from 'lucide-react'
import { flushSync } from 'react-dom'
import { byOrder, features, type PaletteCommand, type Screen } from '../core/feature.ts'
import { goBack, goForward, type ScreenId, showScreen } from '../core/route.ts'
import {
  attempt,
  focusOn,
  isDialogOpen,
  isShortcut,
  isShown,
  moveInList,
  openDialog,
  stepOf,
  undoLatest,
  useOffered,
} from '../kit/index.ts'
import { Palette } from './palette.tsx'
import { Shortcuts } from './shortcuts.tsx'

export const screens = (): Screen[] => byOrder(features.flatMap((feature) => feature.screen ?? []))

export const shortcutOf = (screen: Screen): string =>
  screen.id === 'settings' ? 'Mod+,' : `Mod+${screens().indexOf(screen) + 1}`

export const openPalette = (): void =>
  openDialog((close) => <Palette commands={commands().filter(({ run }) => run !== openPalette)} close={close} />)

/** The screen is drawn first, so that the keyboard does not go to the one that is being left. */
function goTo(screen: ScreenId, place: 'list' | 'search'): void {
  flushSync(() => showScreen(screen))
  focusOn(place)
}

const find = (): void => (isShown('search') ? focusOn('search') : goTo('sessions', 'search'))

/** Every command that holds on any screen. */
export function commands(): PaletteCommand[] {
  return [
    ...screens().map((screen): PaletteCommand => {
      const { title, icon, id } = screen
      return { label: `Go to ${title}`, icon, shortcut: shortcutOf(screen), menu: 'Go', run: () => goTo(id, 'list') }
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

export function runCommand(position: number): void {
  const command = commands()[position]
  if (command && !isDialogOpen()) void attempt(command.run)
}

/** Whether the person has done nothing since they pressed Mod+Enter in a dialog. */
let hasSubmitted = false
window.addEventListener('pointerdown', () => {
  hasSubmitted = false
})

export function onKeyDown(event: KeyboardEvent): void {
  if (isShortcut(event, 'Mod+Enter')) hasSubmitted ||= (event.target as Element).closest('[role=dialog]') !== null
  else if (event.key !== 'Control' && event.key !== 'Meta') hasSubmitted = false
  if (event.defaultPrevented || event.repeat || isDialogOpen()) return
  const typing = (event.target as Element).matches(
    'textarea, select, [role^=menu], input:not([type=radio], [type=checkbox])',
  )
  // The list's own keys work wherever the focus is, and arrows do where nothing else has it.
  const step = stepOf(event)
  if (step && !typing && (event.key.length === 1 || event.target === document.body)) {
    event.preventDefault()
    moveInList(step)
    return
  }
  const action = [...useOffered.getState().actions, ...commands()].find(
    ({ shortcut }) => shortcut && isShortcut(event, shortcut),
  )
  if (!action || (typing && (action.shortcut === 'Mod+Z' || !action.shortcut?.startsWith('Mod')))) return
  event.preventDefault()
  // A second press that was meant for the dialog must not approve what lies behind it.
  if (hasSubmitted) focusOn('decision')
  else void attempt(action.run)
}
