import { type RefObject, useEffect, useEffectEvent } from 'react'

/** What the keyboard can reach from anywhere on a screen. */
type Place = 'list' | 'search' | 'decision'

interface Target {
  element: RefObject<HTMLElement | null>
  move(step: number): void
}

const targets: Record<Place, Target[]> = { list: [], search: [], decision: [] }
/** A place that was asked for before it was drawn. The person's next key or click gives that up. */
let wanted: Place | undefined
for (const name of ['keydown', 'pointerdown']) window.addEventListener(name, () => (wanted = undefined), true)

export const isShown = (place: Place): boolean => targets[place].length > 0

/** Gives the keyboard to the screen's list or search field, now or once it is drawn. */
export function focusOn(place: Place): void {
  const [target] = targets[place]
  wanted = target ? undefined : place
  target?.element.current?.focus()
}

export function moveInList(step: number): void {
  const [target] = targets.list
  target?.element.current?.focus()
  target?.move(step)
}

/** Makes an element the screen's list or search field, unless it has one already. */
export function useFocusPlace(place: Place, element: Target['element'], onMove?: Target['move']): void {
  const move = useEffectEvent((step: number) => onMove?.(step))
  useEffect(() => {
    const target = { element, move }
    targets[place].push(target)
    if (wanted === place) focusOn(place)
    return () => {
      targets[place] = targets[place].filter((other) => other !== target)
    }
  }, [place, element])
}

const steps: Record<string, number> = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }

/** How far this key moves in a list, if it does. */
export const stepOf = (
  event: Pick<KeyboardEvent, 'key' | 'ctrlKey' | 'metaKey' | 'altKey'>,
  more = {},
): number | undefined => (event.ctrlKey || event.metaKey || event.altKey ? undefined : { ...steps, ...more }[event.key])
