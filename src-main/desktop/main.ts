import { join } from 'node:path'
import { app, Menu } from 'electron'
import { makePrivateFolder } from '../system/files.ts'
import { dataFolder, thisMachine } from '../system/machine.ts'
import { desktopActions } from './actions.ts'
import { CoreProcess } from './core-process.ts'
import { listenToPage } from './ipc.ts'
import { confinePages, servePage } from './page.ts'
import { MainWindow } from './window.ts'

const machine = thisMachine()
const window = new MainWindow()

const windowData = join(dataFolder(machine), 'window')
makePrivateFolder(windowData)
app.setPath('userData', windowData)
Menu.setApplicationMenu(null)
confinePages()

void app.whenReady().then(() => {
  const core = new CoreProcess(machine, () => window.send({ kind: 'changed' }))
  app.on('will-quit', () => core.stop())
  servePage()
  listenToPage(core, desktopActions(machine, window))
  window.show()
})
