import { Command } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Screen } from '../core/feature.ts'
import { about, Badge, ShortcutKeys, shortcutText, showScreen } from '../kit/index.ts'
import { openPalette, screens, shortcutOf } from './commands.tsx'

export function Nav({ current }: { current: Screen | undefined }): ReactNode {
  return (
    <nav className="nav" aria-label="Screens">
      <div className="brand">
        <img src="/icon.svg" alt="" />
        <span className="nav-label">Baton</span>
        {about.demo && <Badge tone="accent">Demo</Badge>}
      </div>
      {screens().map((screen) => (
        <NavItem key={screen.id} screen={screen} current={screen === current} />
      ))}
      <div className="grow" />
      <button type="button" className="nav-item" title="Command palette" onClick={openPalette}>
        <Command />
        <span className="nav-label">Commands</span>
        <ShortcutKeys shortcut="Mod+K" />
      </button>
    </nav>
  )
}

const useNoCount = (): number => 0

function NavItem({ screen, current }: { screen: Screen; current: boolean }): ReactNode {
  const { id, title, icon: Icon, useCount = useNoCount } = screen
  const count = useCount()
  return (
    <button
      type="button"
      className="nav-item"
      aria-current={current ? 'page' : undefined}
      title={`${title} (${shortcutText(shortcutOf(screen))})`}
      onClick={() => showScreen(id)}
    >
      <Icon />
      <span className="nav-label">{title}</span>
      {count > 0 && <span className="nav-count">{count}</span>}
    </button>
  )
}
