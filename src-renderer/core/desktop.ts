import type { AppInfo, Bridge, PageEvent } from '../../src-main/desktop/contract.ts'

export const bridge: Bridge = (window as unknown as { baton: Bridge }).baton

/** File pickers, the clipboard and the like: `await desktop('saveFile', { title })`. */
export const desktop: Bridge['desktop'] = bridge.desktop

export const about: AppInfo = await desktop('about', {})

const listeners = new Set<(event: PageEvent) => void>()
bridge.listen((event) => {
  for (const listener of listeners) listener(event)
})

/** Returns the function that stops listening. */
export function listen(listener: (event: PageEvent) => void): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}
