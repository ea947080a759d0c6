// idle.mjs PLATFORM SECONDS: watches as the window does, with nothing happening, and prints what that took.
import { spawn } from 'node:child_process'
import { mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { projectFolder } from '../../src-main/agents/claude-code/config.ts'
import { claudeCode } from '../../src-main/agents/claude-code/index.ts'
import { Script } from '../../src-main/agents/claude-code/script.ts'
import { Stage } from '../../src-main/desktop/demo/stage.ts'
import { watch } from '../../src-main/maintenance/watch.ts'
import { writeFileAtomic } from '../../src-main/system/files.ts'
import { codexSession } from '../../src-main/testing/codex-session.ts'
import { assertThrowaway } from '../../src-main/testing/home.ts'

assertThrowaway(process.env)
const [platform, seconds] = process.argv.slice(2)
const { HOME, OPEN_SESSIONS = 0 } = process.env
// With Windows' separators, paths become odd names in the working folder, which is the throwaway home.
const machine = { env: { ...process.env, USERPROFILE: HOME }, platform, now: Date.now }

/** Transcripts were written under a Windows name, and are looked for with this system's separator. */
function linkProjectFolder() {
  const projects = join(claudeCode.configFolder(machine), 'projects')
  mkdirSync(projects)
  symlinkSync(resolve(projectFolder(machine, HOME)), join(projects, 'work'))
}

/** Each has a process of its own. As macOS, a third are Codex's, whose locks need `lsof`. */
function openSessions(count) {
  const started = Date.now() - 3_600_000
  const printed = { ps: '', lsof: '', 'powershell.exe': '' }
  for (let n = 0; n < count; n++) {
    const { pid } = spawn('cat')
    printed.ps += `${pid} 1 S ${new Date(started).toUTCString().replace(' GMT', '')}\n`
    printed['powershell.exe'] += `${pid} 1 ${started}\r\n`
    if (platform === 'darwin' && n % 3 === 0) {
      const write = (file, text) => writeFileAtomic(file, text) ?? file
      const { id } = codexSession({ machine, env: {}, folder: HOME, write }, { cwd: HOME })
        .prompt('Work.')
        .reply('Done.')
      printed.lsof += `p${pid}\nn${write(join(HOME, '.codex', 'thread-writer-locks', `${id}.lock`), '')}\n`
    } else {
      const { id, markFile } = new Script(machine, { cwd: HOME }).prompt('Work.').reply('Done.')
      writeFileAtomic(markFile, JSON.stringify({ pid, sessionId: id, status: 'idle', startedAt: started + 500 }))
    }
  }
  for (const [name, text] of Object.entries(printed)) writeFileSync(join(HOME, `${name}.out`), text)
}

openSessions(Number(OPEN_SESSIONS))
if (platform === 'win32') linkProjectFolder()
const countListings = () => statSync(join(HOME, 'listings'), { throwIfNoEntry: false })?.size ?? 0
const stage = new Stage(machine)
const { catalog } = stage.baton
const watcher = watch(stage.baton, () => void stage.run('board', { cached: true }))
await setTimeout(10_000)

const atStart = countListings()
let scans = 0
const refresh = catalog.refresh.bind(catalog)
catalog.refresh = (options) => {
  if (!options?.wanted) scans++
  return refresh(options)
}
const before = process.cpuUsage()
await setTimeout(1000 * Number(seconds))
const { user, system } = process.cpuUsage(before)
const running = catalog.list({ running: true }).length
await watcher.close()
console.log(
  JSON.stringify({
    scans,
    cpuMs: Math.round((user + system) / 1000),
    running,
    atStart,
    listings: countListings() - atStart,
  }),
)
process.exit()
