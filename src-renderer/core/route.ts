import { useEffect } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { about } from './desktop.ts'

export type SettingsPage = 'agents' | 'general' | 'profiles' | 'orders' | 'imports' | 'sidebar' | 'sync' | 'health'
export type SessionTab = 'brief' | 'transcript' | 'changes'

/** A place in the window. `id` is what the screen has selected, and `at` a place inside that. */
export type Route =
  | { screen: 'reliefs'; id?: string; tab?: 'hand-back' }
  | { screen: 'team'; id?: string }
  | { screen: 'sessions'; id?: string; tab?: SessionTab; at?: string; file?: string }
  | { screen: 'checkpoints'; id?: string }
  | { screen: 'settings'; id?: SettingsPage }

export type ScreenId = Route['screen']
export type RouteOf<Screen extends ScreenId> = Extract<Route, { screen: Screen }>

interface History {
  route: Route
  /** Where each screen was left. */
  left: Partial<Record<ScreenId, Route>>
  behind: Route[]
  ahead: Route[]
}

const useHistory = create<History>()(
  persist(
    (): History => ({ route: { screen: about.demo ? 'reliefs' : 'sessions' }, left: {}, behind: [], ahead: [] }),
    {
      name: 'route',
      partialize: ({ route, left }) => ({ route, left }),
    },
  ),
)

export const useScreen = (): ScreenId => useHistory(({ route }) => route.screen)

/** Where the person is on `screen`. While another screen shows, that is its top. */
export function useRoute<Screen extends ScreenId>(screen: Screen): Partial<RouteOf<Screen>> {
  const route = useHistory((history) => history.route)
  return route.screen === screen ? (route as RouteOf<Screen>) : {}
}

/** `replace` adds no step for Back. */
export function navigate(to: Route, { replace = false } = {}): void {
  useHistory.setState(({ route, left, behind }) => ({
    route: to,
    left: { ...left, [route.screen]: route },
    behind: replace ? behind : [...behind.slice(-50), route],
    ahead: [],
  }))
}

/** Returns to where a screen was left. Team always opens on the board, since an instance's page hides that. */
export function showScreen(screen: ScreenId): void {
  const { route, left } = useHistory.getState()
  if (screen === 'team') navigate({ screen }, { replace: route.screen === screen && !route.id })
  else if (route.screen !== screen) navigate(left[screen] ?? { screen })
}

/** The id that a screen has selected. With none, `first` is pinned, so that a new first item never takes its place. */
export function useSelected(screen: Exclude<ScreenId, 'settings'>, first: string | undefined): string | undefined {
  const route = useHistory((history) => history.route)
  useEffect(() => {
    if (route.screen === screen && !route.id && first) navigate({ screen, id: first }, { replace: true })
  }, [screen, route, first])
  return route.id ?? first
}

/** The screen opens on its first item next time. */
export function forgetPlace(screen: ScreenId): void {
  useHistory.setState(({ left: { [screen]: _, ...left } }) => ({ left }))
}

/** Opens a session's brief or, given a ref, its transcript at that place. */
export function openSession(id: string, ref?: string): void {
  navigate({ screen: 'sessions', id, tab: ref ? 'transcript' : 'brief', at: ref })
}

export function goBack(): void {
  const { route, behind, ahead } = useHistory.getState()
  const to = behind.at(-1)
  if (to) useHistory.setState({ route: to, behind: behind.slice(0, -1), ahead: [...ahead, route] })
}

export function goForward(): void {
  const { route, behind, ahead } = useHistory.getState()
  const to = ahead.at(-1)
  if (to) useHistory.setState({ route: to, behind: [...behind, route], ahead: ahead.slice(0, -1) })
}
