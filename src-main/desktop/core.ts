import { openBaton } from '../catalog/baton.ts'
import { thisMachine } from '../system/machine.ts'
import type { CoreEvent } from './contract.ts'
import { serve } from './serve.ts'

// A utility process, so that neither SQL nor parsing can stall the window.
const baton = openBaton(thisMachine())
const post = (event: CoreEvent): void => process.parentPort.postMessage(event)
const take = serve(baton, post)

process.parentPort.on('message', ({ data }) => take(data))
