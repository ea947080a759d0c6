import type { Readable, Writable } from 'node:stream'
import manifest from '../../package.json' with { type: 'json' }
import type { Baton } from '../catalog/baton.ts'
import { inPlainWords, isFolder } from '../system/files.ts'
import { homeFolder, typedPath } from '../system/machine.ts'
import type { Watch } from '../system/streams.ts'
import { findSession } from '../team/sessions.ts'
import { give } from './give.ts'
import { Line } from './line.ts'
import { protocol } from './messages.ts'
import { receive } from './receive.ts'
import { listGivable } from './sessions.ts'

const progressEveryMs = 200

function watchOver(line: Line): Watch {
  let sentAt = -Infinity
  return {
    progress(progress) {
      if (performance.now() - sentAt < progressEveryMs) return
      sentAt = performance.now()
      line.sendProgress(progress)
    },
  }
}

async function answer(baton: Baton, line: Line): Promise<void> {
  const { machine } = baton
  const request = await line.read('request')
  line.peer = request.from
  const side = { baton, line, watch: watchOver(line) }
  if (request.to === 'receive') {
    const folders = request.folders.map((folder) => typedPath(machine, homeFolder(machine), folder))
    const cwd = folders.find(isFolder) ?? folders.at(-1)
    return void (await receive(side, { cwd, withSettings: request.withSettings, searchHome: true }))
  }
  line.send('sessions', await listGivable(baton, request))
  const chosen = await line.read('chosen')
  if (chosen) await give(side, await findSession(baton, chosen, '/'))
}

/** The host's side of `pass --host` and `take`. An install that has begun is finished even if the line drops. */
export async function serveHost(baton: Baton, { input, output }: { input: Readable; output: Writable }): Promise<void> {
  const line = new Line(input, output, 'the other machine')
  line.greet()
  line.send('hello', { protocol, version: manifest.version })
  try {
    await answer(baton, line)
  } catch (error) {
    line.sendFailure(inPlainWords(baton.machine, error))
    throw error
  } finally {
    input.destroy()
  }
}
