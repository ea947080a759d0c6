import type { LucideIcon } from 'lucide-react'
import type { ComponentType } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
import type { ScreenId, SettingsPage } from './route.ts'

/** Why something cannot be used now, as a sentence for the person. Anything false leaves it usable. */
export type Reason = string | false | null | undefined

/** Something the person can do, from a button, a menu or the palette. If `run` fails, a toast says why. */
export interface Action {
  label: string
  icon?: LucideIcon
  /** Such as `Mod+Shift+E`, where Mod is Command or Control. */
  shortcut?: string
  danger?: boolean
  disabled?: Reason
  run(): unknown
}

export interface PaletteCommand extends Action {
  /** The native menu that also lists it. */
  menu?: 'File' | 'Go' | 'Help'
}

export interface Screen {
  id: ScreenId
  title: string
  icon: LucideIcon
  order: number
  Component: ComponentType
  /** A number for the navigation bar: how many things wait for the person. */
  useCount?(): number
}

/** What a folder adds to the window: `export const feature: Feature` in its `feature.tsx`. */
export interface Feature {
  screen?: Screen
  /** Shown above every screen: a `Notice`, or null when there is nothing to say. */
  Banner?: ComponentType
  /** A hook, so that the actions can follow a query. One with a shortcut is a button, the rest go in a menu. */
  useSessionActions?(session: Session): Action[]
  /** Each is a page of Settings, at the route `{ screen: 'settings', id }`. Agents has order 10, and Health 90. */
  settingsSections?: { id: SettingsPage; title: string; icon: LucideIcon; order: number; Component: ComponentType }[]
  commands?: PaletteCommand[]
  /** Takes a file that was dropped on the window, or opened with Baton. */
  onFile?(path: string): unknown
}

/** Filled by the shell before anything renders. Screens read it here, since importing each other would be a cycle. */
export const features: Feature[] = []

export const byOrder = <T extends { order: number }>(items: T[]): T[] => items.toSorted((a, b) => a.order - b.order)
