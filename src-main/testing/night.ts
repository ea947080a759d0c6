import { chmodSync, mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { getInstance } from '../team/instances.ts'
import { findKnownSession } from '../team/sessions.ts'
import { claudeSession } from './claude-session.ts'
import { codexSession } from './codex-session.ts'

/** Gives a home a second Claude Code profile, and agents that only note how they were started. */
export function nightHome(home) {
  const [bin, workFolder] = [join(home.root, 'bin'), join(home.folder, '.claude-work')]
  const log = home.write(join(home.root, 'started'), '')
  for (const name of ['claude', 'codex'])
    chmodSync(home.write(join(bin, name), `#!/bin/sh\necho ${name} "$CLAUDE_CONFIG_DIR" "$@" >> ${log}\n`), 0o755)
  for (const folder of [workFolder, join(home.folder, '.codex')]) mkdirSync(folder, { recursive: true })
  home.env.PATH = `${bin}:${home.env.PATH}`
  return {
    bin,
    workFolder,
    /** A terminal setting that runs the script at once. */
    terminal: '/bin/sh {script}',
    /** One line for each start: the program, its profile's folder and its arguments. */
    started: () => readFileSync(log, 'utf8').split('\n').filter(Boolean),
    /** The script that goes on with an instance's session, in whichever profile that lies. */
    sessionOf(store, instance) {
      const { session, cwd } = getInstance(store, instance)
      const { agent, nativeId: id, file } = findKnownSession(store, session)
      if (agent === 'codex') return codexSession(home, { cwd, id, written: file })
      const env = file.startsWith(workFolder) ? { ...home.env, CLAUDE_CONFIG_DIR: workFolder } : home.env
      return claudeSession({ env, machine: { ...home.machine, env } }, { cwd, id })
    },
  }
}
