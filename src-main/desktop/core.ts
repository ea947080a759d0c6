import { existsSync } from 'node:fs'
import { setTimeout } from 'node:timers/promises'
import { openBaton } from '../catalog/baton.ts'
import { catalogFile } from '../catalog/editors.ts'
import { watch } from '../maintenance/watch.ts'
import { refreshShim } from '../setup/refresh-shim.ts'
import { thisMachine } from '../system/machine.ts'
import { limitYoungMemory } from '../system/v8-flags.ts'
import { Changes } from './changes.ts'
import type { CoreEvent } from './contract.ts'
import { serveWindow } from './serve.ts'

// A utility process, so that neither SQL nor parsing can stall the window.

limitYoungMemory()
const machine = thisMachine()
const baton = openBaton(machine)
const post = (event: CoreEvent): void => process.parentPort.postMessage(event)

async function start(): Promise<void> {
  if (process.argv.includes('--demo')) await (await import('./demo/play.ts')).playDemo(machine)
  refreshShim(baton.store)
  const changes = new Changes(baton, (change) => post({ kind: 'changed', change }))
  const take = serveWindow(baton, changes, post)
  // Requests queue until something listens.
  process.parentPort.on('message', ({ data }) => take(data))
  // If an index exists, delay the first scan so that the first screen is served first.
  if (existsSync(catalogFile(machine))) await setTimeout(1500)
  watch(baton, (change) => changes.note(change))
  // A core that starts again after a crash cannot tell what the window has missed.
  changes.note({ team: true, files: true })
}

void start()
