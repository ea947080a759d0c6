import { contextBridge, ipcRenderer, webUtils } from 'electron'
import type { Bridge } from './contract.ts'

const bridge: Bridge = {
  send: (request) => ipcRenderer.send('request', request),
  listen: (listener) => void ipcRenderer.on('event', (_, event) => listener(event)),
  desktop: (action, input) => ipcRenderer.invoke('desktop', action, input),
  pathOf: (file) => webUtils.getPathForFile(file),
}

contextBridge.exposeInMainWorld('baton', bridge)
