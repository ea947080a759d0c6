import { watch } from '../api/watch.ts'
import { openBaton } from '../catalog/baton.ts'
import { thisMachine } from '../system/machine.ts'
import type { CoreEvent } from './contract.ts'
import { serve } from './serve.ts'

// A utility process, so that neither SQL nor parsing can stall the window.

const machine = thisMachine()
const baton = openBaton(machine)
const post = (event: CoreEvent): void => process.parentPort.postMessage(event)

async function start(): Promise<void> {
  if (process.argv.includes('--demo')) await (await import('./demo/play.ts')).playDemo(machine)
  const take = serve(baton, post)
  // Requests queue until something listens.
  process.parentPort.on('message', ({ data }) => take(data))
  watch(baton, () => post({ kind: 'changed' }))
}

void start()
