import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { AxeBuilder } from '@axe-core/playwright'
import { _electron, expect } from '@playwright/test'
import { packageRoot } from '../../src-main/system/programs.ts'
import { assertThrowaway } from '../../src-main/testing/home.ts'
import { test as base } from './test.ts'

export { expect }

const themes = ['light', 'dark'] as const

/** The display that there is, else one of our own. */
async function openDisplay() {
  const { DISPLAY, XAUTHORITY } = process.env
  if (process.platform !== 'linux') return { env: {}, close() {} }
  if (DISPLAY) return { env: { DISPLAY, ...(XAUTHORITY && { XAUTHORITY }) }, close() {} }
  const server = spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '2880x1800x24', '-nolisten', 'tcp'], {
    stdio: ['ignore', 'pipe', 'ignore'],
  })
  const [number] = await once(server.stdout, 'data')
  return { env: { DISPLAY: `:${String(number).trim()}` }, close: () => server.kill() }
}

/** What starts the app: the packaged one that `BATON_APP` names, else the built one. */
export function appCommand(args: string[] = []) {
  const program = process.env.BATON_APP
    ? [process.env.BATON_APP]
    : [createRequire(import.meta.url)('electron'), packageRoot]
  // Chromium's own sandbox cannot start as root, or in most containers.
  return [...program, ...(process.platform === 'linux' ? ['--no-sandbox', '--disable-gpu'] : []), ...args]
}

/** Opens the real app in a home from `makeHome`. The caller calls `close`, which fails if the page threw. */
export async function openWindow(home, { args = [] as string[], env: additions = {} } = {}) {
  const display = await openDisplay()
  const env = { ...home.env, ...display.env, ...additions }
  assertThrowaway(env)
  const [executablePath, ...rest] = appCommand(args)
  const app = await _electron
    .launch({ executablePath, args: rest, env, cwd: home.folder, colorScheme: null, timeout: 120_000 })
    .catch((error) => {
      display.close()
      throw error
    })
  const page = await app.firstWindow({ timeout: 120_000 })
  const errors: string[] = []
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message))

  async function inEachTheme(work) {
    for (const colorScheme of themes) {
      await page.emulateMedia({ colorScheme })
      await work(colorScheme)
    }
    await page.emulateMedia({ colorScheme: null })
  }

  return {
    app,
    page,
    env,
    /** Opens a screen by its title. */
    go: (title) => page.getByRole('navigation').getByRole('button', { name: title }).click(),
    /** Drops files on the window as a file manager does, letting go just as the pointer reaches another element. */
    async drop(...files) {
      await page.getByRole('main', { includeHidden: true }).waitFor()
      const devtools = await page.context().newCDPSession(page)
      const data = { items: [], files, dragOperationsMask: 1 }
      const drag = (type, x) => devtools.send('Input.dispatchDragEvent', { type, x, y: 300, data })
      await drag('dragEnter', 20)
      await drag('dragOver', 20)
      await drag('drop', 500)
      await devtools.detach()
    },
    /** Answers the system's file dialogs with `path`, since no test can click in them. */
    pick: (path) =>
      app.evaluate(({ dialog }, path) => {
        dialog.showOpenDialog = async () => ({ canceled: false, filePaths: [path] })
        dialog.showSaveDialog = async () => ({ canceled: false, filePath: path })
      }, path),
    clipboard: () => app.evaluate(({ clipboard }) => clipboard.readText()),
    async resize(width, height) {
      await app.evaluate(
        ({ BrowserWindow }, [w, h]) => BrowserWindow.getAllWindows()[0].setContentSize(w, h),
        [width, height],
      )
      await page.waitForFunction((width) => innerWidth === width, width)
    },
    /** Fails on any serious or critical axe finding, in either theme. */
    expectAccessible: () =>
      inEachTheme(async (theme) => {
        const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze()
        const findings = violations
          .filter(({ impact }) => impact === 'serious' || impact === 'critical')
          .flatMap(({ id, nodes }) => nodes.map((node) => `${theme}, ${id}: ${node.html} ${node.failureSummary}`))
        expect(findings).toEqual([])
      }),
    /** Writes `NAME-light.png` and `NAME-dark.png`. */
    screenshot(name, folder = join(packageRoot, 'test-results', 'screens')) {
      mkdirSync(folder, { recursive: true })
      return inEachTheme((theme) => page.screenshot({ path: join(folder, `${name}-${theme}.png`) }))
    },
    async close() {
      await app.close().finally(display.close)
      expect(errors).toEqual([])
    },
  }
}

/** Adds `launch(options)`: the app in the test's `home`, or in `options.home`, closed when the test ends. */
export const test = base.extend({
  launch: async ({ home }, use) => {
    const windows = []
    await use(async (options = {}) => {
      windows.push(await openWindow(options.home ?? home, options))
      return windows.at(-1)
    })
    await Promise.all(windows.map((window) => window.close()))
  },
})
