import { create } from 'zustand'
import { useSettled } from '../kit/index.ts'

/** What the list is searched for, and the words that matched in the chosen session. Its transcript marks them. */
export const useSearch = create<{ typed: string; words: string[] }>(() => ({ typed: '', words: [] }))

/** What was typed, once the typing pauses. */
export function usePhrase(typed: string): string {
  const phrase = useSettled(typed.trim(), 120)
  return typed.trim() === '' ? '' : phrase
}
