import { join } from 'node:path'
import { app, dialog, Menu } from 'electron'
import { messageOf } from '../system/errors.ts'
import { makePrivateFolder } from '../system/files.ts'
import { withLoginEnvironment } from '../system/login-shell.ts'
import { dataFolder, type Machine, thisMachine } from '../system/machine.ts'
import { moveToApplications, runsFromTemporaryPath } from '../system/programs.ts'
import { desktopActions } from './actions.ts'
import { Attention } from './attention.ts'
import { CoreProcess } from './core-process.ts'
import { demoMachine } from './demo/home.ts'
import { followStore } from './follow.ts'
import { listenToPage } from './ipc.ts'
import { type LaunchArguments, parseArguments } from './launch.ts'
import { confinePages, servePage } from './page.ts'
import { MainWindow } from './window.ts'

const window = new MainWindow()

function open({ files, hidden }: Pick<LaunchArguments, 'files' | 'hidden'>): void {
  if (!hidden) window.show()
  for (const path of files) window.show({ kind: 'file', path })
}

async function offerMove(): Promise<void> {
  const { response } = await dialog.showMessageBox({
    message: 'Move Baton to Applications?',
    detail: `${moveToApplications} Until then it cannot set up hooks or start at login.`,
    buttons: ['Move to Applications', 'Not now'],
    cancelId: 1,
  })
  if (response === 0) app.moveToApplicationsFolder()
}

function run(machine: Machine, launch: LaunchArguments): void {
  const core = new CoreProcess(machine, launch.demo ? ['--demo'] : [], (change) => {
    window.send({ kind: 'changed', change })
    follow()
  })
  app.on('will-quit', () => core.stop())
  servePage()
  listenToPage(core, desktopActions(machine, window, launch.demo))
  const atLogin = machine.platform === 'darwin' && app.getLoginItemSettings().wasOpenedAtLogin
  open({ ...launch, hidden: launch.hidden || atLogin })
  const follow = followStore(machine, core, new Attention(machine, window), launch.demo)
  app.on('activate', () => window.show())
  if (runsFromTemporaryPath(machine) && !launch.demo)
    offerMove().catch((error) => dialog.showErrorBox('Baton could not be moved', messageOf(error)))
}

function start(): void {
  const words = process.argv.slice(1)
  // Unpackaged, the first word that is no switch is the app's own folder.
  if (!app.isPackaged)
    words.splice(
      words.findIndex((word) => !word.startsWith('-')),
      1,
    )
  const launch = parseArguments(words, process.cwd())
  const machine = launch.demo ? demoMachine(thisMachine()) : withLoginEnvironment(thisMachine())
  // The lock lies in this folder, so there is one Baton for each data folder.
  const windowData = join(dataFolder(machine), 'window')
  makePrivateFolder(windowData)
  app.setPath('userData', windowData)
  if (!app.requestSingleInstanceLock(launch)) {
    app.exit()
    return
  }
  // Windows shows notifications only under the id that the installer registered.
  if (machine.platform === 'win32')
    app.setAppUserModelId(app.isPackaged ? 'io.github.baton-handover' : process.execPath)
  Menu.setApplicationMenu(null)
  confinePages()
  const ready = app.whenReady().then(() => run(machine, launch))
  app.on('second-instance', (_event, _argv, _cwd, second) => ready.then(() => open(second as LaunchArguments)))
  app.on('open-file', (event, path) => {
    event.preventDefault()
    void ready.then(() => open({ files: [path], hidden: false }))
  })
  // With no window Baton goes on watching, from the tray.
  app.on('window-all-closed', () => launch.demo && app.quit())
}

try {
  start()
} catch (error) {
  dialog.showErrorBox('Baton cannot start', messageOf(error))
  app.exit(1)
}
