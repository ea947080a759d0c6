import { Window } from 'happy-dom'
import { onTestFinished, vi } from 'vitest'
import { Changes } from '../desktop/changes.ts'
import { serveWindow } from '../desktop/serve.ts'

/**
 * A document whose bridge leads to the real core in this process, for testing the window's hooks without Electron.
 * Import them after this call. `hold` delays a reply until the promise that it gives has resolved.
 */
export async function openPage(baton, hold = (_name) => undefined) {
  const [page, asked, names] = [new Window(), [], new Map()]
  let tell = (_event) => {}
  const changes = new Changes(baton, (change) => tell({ kind: 'changed', change }))
  const take = serveWindow(baton, changes, async (reply) => {
    await hold(names.get(reply.id))
    tell(reply)
  })
  page.baton = {
    desktop: async () => ({ platform: 'linux' }),
    listen: (listener) => (tell = listener),
    send(request) {
      names.set(request.id, request.name)
      asked.push(request.name)
      take(request)
    },
  }
  vi.resetModules()
  vi.stubGlobal('window', page).stubGlobal('document', page.document)
  const { renderHook, waitFor, cleanup } = await import('@testing-library/react')
  onTestFinished(cleanup)
  return {
    renderHook,
    until: (check) => waitFor(check, { container: page.document.body, timeout: 30_000 }),
    asked,
    announceChange: (change = { sessions: [], team: true }) => tell({ kind: 'changed', change }),
  }
}
