import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { packageRoot } from '../../system/programs.ts'
import { makeHome } from '../../testing/home.ts'

test("a session's end is reported last, even when the hook for its last turn is slow", async () => {
  const home = makeHome()
  onTestFinished(home.remove)
  const log = join(home.root, 'log')
  const hook = `const { hook_event_name: name } = JSON.parse(fs.readFileSync(0, 'utf8'))
    setTimeout(() => fs.appendFileSync(${JSON.stringify(log)}, name + ' '), name === 'Stop' ? 500 : 0)`
  const text = readFileSync(join(packageRoot, 'resources/opencode-plugin.js'), 'utf8')
  const command = `const command = ${JSON.stringify([process.execPath, '-e', hook])}`
  const file = home.write(join(home.root, 'plugin.mjs'), text.replace('const command = []', command))
  const plugin = await (await import(pathToFileURL(file).href)).default.server({ directory: home.folder })

  await plugin['chat.message']({ sessionID: 'ses_1' }, { message: { id: 'msg_1' }, parts: [] })
  const idle = () => plugin.event({ event: { type: 'session.idle', properties: { sessionID: 'ses_1' } } })
  await Promise.all([idle(), plugin.dispose(), idle()])
  expect(readFileSync(log, 'utf8')).toBe('SessionStart UserPromptSubmit Stop SessionEnd ')
})
