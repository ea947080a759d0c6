import { app, Menu, type NativeImage, Notification, nativeImage, Tray } from 'electron'
import type { Wait } from '../board/board.ts'
import type { Machine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import { count } from '../system/text.ts'
import { iconFile, type MainWindow } from './window.ts'

/** A row of the board that waits for the person. */
interface Waiting {
  title: string
  /** Null for an agent that is answered in its terminal, which the board shows. */
  relief: string | null
  news: Wait[]
}

const iconPixels = 44
const mostInMenu = 10

/** Only these systems report a notification that failed. */
const notificationAdvice: Partial<Record<NodeJS.Platform, string>> = {
  darwin:
    "macOS may refuse them from an app that is not signed. Check System Settings, Notifications. The menu bar's icon still shows what waits.",
  win32: "Check Settings, System, Notifications. The tray's icon still shows what waits.",
}

/** Tells a person who is looking elsewhere that reliefs or agents wait: the tray, the dock's badge, and one notification. */
export class Attention {
  readonly #machine: Machine
  readonly #window: MainWindow
  readonly #plain = nativeImage.createFromPath(iconFile).resize({ width: iconPixels, quality: 'best' })
  readonly #tray = new Tray(trayIcon(this.#plain, false))
  #known: Waiting[] | undefined
  /** Kept in a field, because a notification that is garbage-collected loses its click handler. */
  #notification: Notification | undefined

  constructor(machine: Machine, window: MainWindow) {
    this.#machine = machine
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
    const told = new Set(known?.flatMap(({ news }) => news.map(({ event, key }) => event + key)))
    const fresh = waiting
      .map((one) => ({ ...one, news: one.news.filter(({ event, key }) => !told.has(event + key)) }))
      .filter(({ news }) => news.length > 0)
    if (fresh[0] && !this.#window.focused) this.#notify(fresh[0], fresh)
  }

  #mark(waiting: Waiting[]): void {
    app.setBadgeCount(waiting.length)
    this.#tray.setImage(trayIcon(this.#plain, waiting.length > 0))
    this.#tray.setToolTip(waiting.length > 0 ? `Baton: ${summaryOf(waiting)}` : 'Baton is watching')
    this.#tray.setContextMenu(
      Menu.buildFromTemplate([
        { label: waiting.length > 0 ? summaryOf(waiting) : 'Nothing waits for you', enabled: false },
        ...waiting.slice(0, mostInMenu).map((one) => ({ label: one.title, click: () => this.#open(one) })),
        { type: 'separator' },
        { label: 'Open Baton', click: () => this.#window.show() },
        { label: 'Quit Baton', click: () => app.quit() },
      ]),
    )
  }

  #notify(first: Waiting, fresh: Waiting[]): void {
    const machine = this.#machine
    this.#notification?.close()
    this.#notification = new Notification({
      title: fresh.length > 1 ? summaryOf(fresh) : `${first.relief ? 'A relief' : 'An agent'} waits for you`,
      body: `${first.title}: ${first.news[0]?.why}`,
      icon: this.#plain,
    })
    const advice = notificationAdvice[machine.platform]
    if (advice) {
      this.#notification
        .on('show', () => clearProblem(machine, 'notifications'))
        .on('failed', (_event, error) =>
          recordProblem(machine, 'notifications', `A notification was not shown (${error}). ${advice}`),
        )
    }
    this.#notification.on('click', () => this.#open(first)).show()
  }

  #open({ relief }: Waiting): void {
    this.#window.show(relief ? { kind: 'relief', relief } : { kind: 'board' })
  }
}

function summaryOf(waiting: Waiting[]): string {
  const reliefs = waiting.filter(({ relief }) => relief).length
  const agents = waiting.length - reliefs
  const who = [reliefs > 0 && count(reliefs, 'relief'), agents > 0 && count(agents, 'agent')].filter(Boolean)
  return `${who.join(' and ')} ${waiting.length === 1 ? 'waits' : 'wait'} for you`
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
