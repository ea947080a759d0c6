import { useEffect } from 'react'
import { create } from 'zustand'
import type { Action } from '../core/feature.ts'

/** What can be done to the thing on screen. The palette lists these first. */
export const useOffered = create<{ subject: string; actions: Action[] }>(() => ({ subject: '', actions: [] }))

/** Offers `actions` to the palette and the keyboard for as long as the component is shown. */
export function useOffer(subject: string, actions: (Action | false | null | undefined)[]): void {
  useEffect(() => {
    useOffered.setState({ subject, actions: actions.filter((action) => !!action).filter(({ disabled }) => !disabled) })
    return () => useOffered.setState({ subject: '', actions: [] })
  })
}
