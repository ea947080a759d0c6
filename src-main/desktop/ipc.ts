import { type IpcMainEvent, type IpcMainInvokeEvent, ipcMain, type WebContents } from 'electron'
import {
  type CoreRequest,
  type DesktopAction,
  type DesktopInput,
  type DesktopResults,
  desktopInputs,
  requestSchema,
} from './contract.ts'
import type { CoreProcess } from './core-process.ts'
import { isOurs } from './page.ts'

export type DesktopHandlers = {
  [Action in DesktopAction]: (input: DesktopInput<Action>) => DesktopResults[Action] | Promise<DesktopResults[Action]>
}

const fromOurPage = (event: IpcMainEvent | IpcMainInvokeEvent): boolean => isOurs(event.senderFrame?.url)

/** The only listeners that the page can reach. */
export function listenToPage(core: CoreProcess, handlers: DesktopHandlers): void {
  const relays = new WeakMap<WebContents, (request: CoreRequest) => void>()

  ipcMain.on('request', (event, message) => {
    const request = requestSchema.safeParse(message)
    if (!fromOurPage(event) || !request.success) return
    const relay = relays.get(event.sender) ?? relayFor(event.sender, core)
    relays.set(event.sender, relay)
    relay(request.data)
  })

  ipcMain.handle('desktop', (event, action: DesktopAction, input) => {
    if (!fromOurPage(event) || !Object.hasOwn(desktopInputs, action)) throw new Error('Not a request from the window.')
    return handlers[action](desktopInputs[action].parse(input) as never)
  })
}

/** Carries one page's calls to the core and back. Each side numbers the calls in its own way. */
function relayFor(page: WebContents, core: CoreProcess): (request: CoreRequest) => void {
  const coreIds = new Map<number, number>()

  function abandon(): void {
    for (const id of coreIds.values()) core.send({ kind: 'cancel', id })
    coreIds.clear()
  }
  page.on('did-navigate', abandon).on('destroyed', abandon)

  return (request) => {
    const { id } = request
    if (!('name' in request)) {
      const coreId = coreIds.get(id)
      if (coreId) core.send({ ...request, id: coreId })
      return
    }
    const coreId = core.start(request, (reply) => {
      if (coreIds.get(id) !== coreId) return
      if (reply.kind === 'result' || reply.kind === 'error') coreIds.delete(id)
      page.send('event', { ...reply, id })
    })
    coreIds.set(id, coreId)
  }
}
