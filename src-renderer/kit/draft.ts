import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { showFailure } from './toast.tsx'

// The page's storage lies in Baton's private data folder, and outlives the window.
export const useDrafts = create<Record<string, unknown>>()(persist(() => ({}), { name: 'drafts' }))

export const readDraft = <Value>(key: string): Value | undefined => useDrafts.getState()[key] as Value | undefined

/** Undefined discards the draft. */
export function writeDraft(key: string, value: unknown): void {
  try {
    useDrafts.setState(({ [key]: _, ...others }) => (value === undefined ? others : { ...others, [key]: value }), true)
  } catch {
    showFailure('There is no room for more drafts. What you type now is kept only until the window closes.')
  }
}

/**
 * `useState` for what the person types, kept until it is sent or discarded. `key` names the field and what it is about.
 * Call the setter with nothing once it is sent. A draft is stored as typed, so never use this for a passphrase.
 */
export function useDraft<Value = string>(key: string, initial: NoInfer<Value>): [Value, (value?: Value) => void] {
  const draft = useDrafts((drafts) => drafts[key] as Value | undefined)
  return [draft ?? initial, (value) => writeDraft(key, value === initial ? undefined : value)]
}

/** Discards every draft whose key names this session. */
export function discardDraftsOf(session: string): void {
  for (const key of Object.keys(useDrafts.getState())) if (key.includes(session)) writeDraft(key, undefined)
}
