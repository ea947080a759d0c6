import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { twoMachines } from './capsule.ts'
import { claudeSession } from './claude-session.ts'

/** Gives a function that makes a fresh clone of one project on each of two machines, with a session on the first. */
export function twoClones(files = { 'a.txt': 'a\n', 'b.txt': 'b\n', '.claude/settings.json': '{}\n' }) {
  const machines = twoMachines()
  const origin = machines.a.home.repository('origin', files)
  let made = 0
  return () => {
    const name = `clone${++made}`
    const id = crypto.randomUUID()
    function side(machine) {
      const { home } = machine
      home.git(home.folder, 'clone', '-q', origin, name)
      const cwd = join(home.folder, name)
      /** A shell line that the person types. */
      const sh = (line, folder = cwd) =>
        execFileSync('sh', ['-ec', line], { cwd: folder, env: home.env, encoding: 'utf8', stdio: 'pipe' }).trim()
      const session = claudeSession(home, { cwd, id })
      return {
        ...machine,
        ...{ cwd, id, sh, session },
        read: (path) => readFileSync(join(cwd, path), 'utf8'),
        /** The session writes a file with its edit tool. */
        writes(path, text) {
          session.edit(path)
          home.write(join(cwd, path), text)
        },
        /** The session runs a shell line. */
        runs(line) {
          session.command(line)
          sh(line)
        },
        send: (options?) => machine.send(id, options),
        async take(file, options = {}) {
          const installed = await machine.take(file, { cwd, ...options })
          const transcript = !options.dryRun && installed.cwd === cwd && readFileSync(session.file, 'utf8')
          if (transcript) session.parent = [...transcript.matchAll(/"uuid":"([^"]+)"/g)].at(-1)[1]
          return installed
        },
      }
    }
    const [a, b] = [side(machines.a), side(machines.b)]
    a.session.prompt('Build the cart.')
    return { a, b, origin }
  }
}
