import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { app, clipboard, dialog, shell } from 'electron'
import { agents } from '../agents/index.ts'
import { homeFolder, type Machine } from '../system/machine.ts'
import { demoCapsule } from './demo/home.ts'
import type { DesktopHandlers } from './ipc.ts'
import { ownCommand } from './login.ts'
import { setMenu } from './menu.ts'
import type { MainWindow } from './window.ts'

/** What the desktop does for the page. */
export function desktopActions(machine: Machine, window: MainWindow, demo: boolean): DesktopHandlers {
  return {
    about: () => ({
      version: app.getVersion(),
      platform: machine.platform,
      home: homeFolder(machine),
      agents: Object.values(agents).map(({ id, name }) => ({ id, name })),
      demo: demo ? { capsule: demoCapsule(machine) } : null,
    }),
    ready({ menu }) {
      setMenu(menu, (command) => window.show({ kind: 'command', command }))
      window.pageIsReady()
    },
    async pickFile(options) {
      const { filePaths } = await dialog.showOpenDialog(window.show(), { ...options, properties: ['openFile'] })
      return filePaths[0] ?? null
    },
    async pickFolder(options) {
      const properties = ['openDirectory' as const, 'createDirectory' as const]
      return (await dialog.showOpenDialog(window.show(), { ...options, properties })).filePaths[0] ?? null
    },
    saveFile: async (options) => (await dialog.showSaveDialog(window.show(), options)).filePath || null,
    copy: ({ text }) => clipboard.writeText(text),
    reveal: ({ path }) => shell.showItemInFolder(path),
    async startDemo() {
      const [program, ...args] = ownCommand(machine)
      const child = spawn(program, [...args, '--demo'], { detached: true, stdio: 'ignore' })
      await once(child, 'spawn')
      child.unref()
    },
  }
}
