import { app, Menu, type NativeImage, Notification, nativeImage, Tray } from 'electron'
import { count } from '../system/text.ts'
import { iconFile, type MainWindow } from './window.ts'

export interface Waiting {
  id: string
  title: string
  why: string
}

const iconPixels = 44
const mostInMenu = 10

/** Tells a person who is looking elsewhere that reliefs wait: the tray, the dock's badge, and one notification. */
export class Attention {
  readonly #window: MainWindow
  readonly #plain = nativeImage.createFromPath(iconFile).resize({ width: iconPixels, quality: 'best' })
  readonly #tray = new Tray(trayIcon(this.#plain, false))
  #known: Waiting[] | undefined
  /** Held, or its click would be lost with it. */
  #notification: Notification | undefined

  constructor(window: MainWindow) {
    this.#window = window
    this.#tray.on('click', () => process.platform !== 'darwin' && window.show())
    this.#mark([])
  }

  show(waiting: Waiting[]): void {
    const known = this.#known
    if (JSON.stringify(waiting) === JSON.stringify(known)) return
    this.#known = waiting
    this.#mark(waiting)
    if (waiting.length === 0) this.#notification?.close()
    const fresh = waiting.filter(({ id }) => !known?.some((other) => other.id === id))
    if (fresh[0] && !this.#window.focused) this.#notify(fresh[0], fresh.length - 1)
  }

  #mark(waiting: Waiting[]): void {
    const summary = `${count(waiting.length, 'relief waits', 'reliefs wait')} for you`
    app.setBadgeCount(waiting.length)
    this.#tray.setImage(trayIcon(this.#plain, waiting.length > 0))
    this.#tray.setToolTip(waiting.length > 0 ? `Baton: ${summary}` : 'Baton is watching')
    this.#tray.setContextMenu(
      Menu.buildFromTemplate([
        { label: waiting.length > 0 ? summary : 'No relief waits', enabled: false },
        ...waiting.slice(0, mostInMenu).map(({ id, title }) => ({ label: title, click: () => this.#open(id) })),
        { type: 'separator' },
        { label: 'Open Baton', click: () => this.#window.show() },
        { label: 'Quit Baton', click: () => app.quit() },
      ]),
    )
  }

  #notify({ id, title, why }: Waiting, others: number): void {
    this.#notification?.close()
    this.#notification = new Notification({
      title: others > 0 ? `${others + 1} reliefs wait for you` : 'A relief waits for you',
      body: `${title}: ${why}`,
      icon: this.#plain,
    })
    this.#notification.on('click', () => this.#open(id)).show()
  }

  #open(relief: string): void {
    this.#window.show({ kind: 'relief', relief })
  }
}

/** No platform draws a badge on a tray icon, so the dot is painted in. */
function trayIcon(plain: NativeImage, badged: boolean): NativeImage {
  const pixels = plain.toBitmap()
  const radius = iconPixels / 4.5
  for (let index = 0; badged && index < iconPixels ** 2; index++) {
    const [x, y] = [(index % iconPixels) + 0.5, Math.floor(index / iconPixels) + 0.5]
    if (Math.hypot(iconPixels - radius - x, radius - y) < radius) pixels.set([0x3b, 0x45, 0xf0, 0xff], index * 4)
  }
  return nativeImage.createFromBitmap(pixels, { width: iconPixels, height: iconPixels, scaleFactor: 2 })
}
