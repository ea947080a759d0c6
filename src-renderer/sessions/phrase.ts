import { useEffect, useState } from 'react'
import { create } from 'zustand'

/** What the list is searched for. The transcript marks it. */
export const useSearch = create<{ typed: string }>(() => ({ typed: '' }))

/** What was typed, once the typing pauses. */
export function usePhrase(typed: string): string {
  const [phrase, setPhrase] = useState(typed.trim())
  useEffect(() => {
    const timer = setTimeout(() => setPhrase(typed.trim()), 120)
    return () => clearTimeout(timer)
  }, [typed])
  return typed.trim() === '' ? '' : phrase
}
