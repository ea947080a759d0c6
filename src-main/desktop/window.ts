import { join } from 'node:path'
import { app, BrowserWindow, nativeTheme, screen } from 'electron'
import { packageRoot } from '../system/programs.ts'
import { readBounds, smallest, writeBounds } from './bounds.ts'
import type { PageEvent } from './contract.ts'
import { pageOrigin } from './page.ts'

export const iconFile: string = join(packageRoot, 'resources', 'icon.png')

/** The one window. Closing it frees its memory; Baton goes on watching, and `show` opens it again. */
export class MainWindow {
  #window: BrowserWindow | undefined
  /** Events for a page that does not listen yet. Undefined once it does. */
  #held: PageEvent[] | undefined = []

  get focused(): boolean {
    return this.#window?.isFocused() ?? false
  }

  /** Brings the window forward, and gives it `event` once it can take it. */
  show(event?: PageEvent): BrowserWindow {
    this.#window ??= this.#open()
    if (this.#window.isMinimized()) this.#window.restore()
    this.#window.show()
    if (event && this.#held) this.#held.push(event)
    else if (event) this.send(event)
    return this.#window
  }

  send(event: PageEvent): void {
    this.#window?.webContents.send('event', event)
  }

  pageIsReady(): void {
    for (const event of this.#held ?? []) this.send(event)
    this.#held = undefined
  }

  #open(): BrowserWindow {
    const file = join(app.getPath('userData'), 'bounds.json')
    const displays = screen.getAllDisplays().map((display) => display.workArea)
    const { maximized, ...bounds } = readBounds(file, displays)
    const window = new BrowserWindow({
      ...bounds,
      minWidth: smallest.width,
      minHeight: smallest.height,
      title: 'Baton',
      autoHideMenuBar: true,
      backgroundColor: nativeTheme.shouldUseDarkColors ? '#101113' : '#f4f4f6',

      ...(process.platform === 'linux' && { icon: iconFile }),
      webPreferences: {
        preload: join(packageRoot, 'out', 'preload', 'preload.cjs'),
        sandbox: true,
        contextIsolation: true,
        nodeIntegration: false,
        spellcheck: false,
      },
    })
    if (maximized) window.maximize()
    window.on('close', () => {
      writeBounds(file, { ...window.getNormalBounds(), maximized: window.isMaximized() })
      this.#window = undefined
      this.#held = []
    })
    // After a renderer crash the window is blank, so close it. It opens again from the tray.
    window.webContents.on('render-process-gone', () => window.close())
    void window.loadURL(`${pageOrigin}/index.html`)
    return window
  }
}
