import { Menu, type MenuItemConstructorOptions } from 'electron'
import type { MenuItem } from './contract.ts'

const separator = { type: 'separator' } as const

/** The platform's usual menus, with the page's own commands in them. */
export function setMenu(items: MenuItem[], run: (command: number) => void): void {
  const mac = process.platform === 'darwin'
  const commandsIn = (name: MenuItem['menu']): MenuItemConstructorOptions[] =>
    items
      .filter(({ menu }) => menu === name)
      .map(({ command, label, shortcut }) => ({
        label,
        accelerator: shortcut?.replace('Mod', 'CommandOrControl'),
        // The page takes the keys itself.
        registerAccelerator: false,
        click: () => run(command),
      }))

  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...(mac ? [{ role: 'appMenu' } as const] : []),
      {
        label: 'File',
        submenu: [...commandsIn('File'), separator, { role: 'close' }, ...(mac ? [] : [{ role: 'quit' } as const])],
      },
      { role: 'editMenu' },
      {
        label: 'View',
        submenu: [
          { role: 'resetZoom' },
          { role: 'zoomIn' },
          { role: 'zoomOut' },
          separator,
          { role: 'togglefullscreen' },
        ],
      },
      { label: 'Go', submenu: commandsIn('Go') },
      { role: 'windowMenu' },
      { role: 'help', submenu: commandsIn('Help') },
    ]),
  )
}
