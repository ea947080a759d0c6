import { create } from 'zustand'
import { useSettled } from '../kit/index.ts'

/** What the list is searched for. The transcript marks it. */
export const useSearch = create<{ typed: string }>(() => ({ typed: '' }))

/** What was typed, once the typing pauses. */
export function usePhrase(typed: string): string {
  const phrase = useSettled(typed.trim(), 120)
  return typed.trim() === '' ? '' : phrase
}
