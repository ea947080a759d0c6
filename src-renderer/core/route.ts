import { useEffect } from 'react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { about } from './desktop.ts'

/** A place in the window. `id` is what the screen has selected, and `at` a place inside that. */
export interface Route {
  screen: string
  id?: string
  tab?: string
  at?: string
}

interface History {
  route: Route
  /** Where each screen was left. */
  left: Record<string, Route>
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

export const useRoute = (): Route => useHistory((history) => history.route)

/** A route that names only a screen returns to where that screen was left. `replace` adds no step for Back. */
export function navigate(to: Route, { replace = false } = {}): void {
  useHistory.setState(({ route, left, behind }) => ({
    route: Object.keys(to).length === 1 ? (to.screen === route.screen ? route : (left[to.screen] ?? to)) : to,
    left: { ...left, [route.screen]: route },
    behind: replace ? behind : [...behind.slice(-50), route],
    ahead: [],
  }))
}

/** The id that a screen has selected. With none, `first` is pinned, so that a new first item never takes its place. */
export function useSelected(screen: string, first: string | undefined): string | undefined {
  const route = useRoute()
  useEffect(() => {
    if (route.screen === screen && !route.id && first) navigate({ screen, id: first }, { replace: true })
  }, [screen, route, first])
  return route.id ?? first
}

/** The screen opens on its first item next time. */
export function forgetPlace(screen: string): void {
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
