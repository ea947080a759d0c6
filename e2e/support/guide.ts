import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { packageRoot, programFile } from '../../src-main/system/programs.ts'

const question = /(\[y\/N\]|y approves[^\n]*|Passphrase:|The same again:)\s*$/

/** Gives the person's shell a `baton` command, and a terminal program that only notes what it is asked to open. */
export async function installBaton(home) {
  chmodSync(home.write(join(home.root, 'bin/baton'), `#!/bin/sh\nexec node ${programFile('cli')} "$@"\n`), 0o755)
  await home.json(['settings', '--terminal', `echo {script} >> ${join(home.root, 'opened')}`])
}

/** Starts what Baton last opened a terminal for. */
export function startOpened({ home, agents }) {
  const script = readFileSync(join(home.root, 'opened'), 'utf8').trim().split('\n').at(-1)
  rmSync(join(home.root, 'opened'))
  return agents.open({ argv: ['/bin/sh', script], cwd: home.folder })
}

/** The commands of a guide, in order. `values` fills in their placeholders, such as SESSION. */
export function openGuide(name) {
  const text = readFileSync(join(packageRoot, 'docs/guides', `${name}.md`), 'utf8')
  const left = [...text.matchAll(/```sh\n(.*?)```/gs)].flatMap(([, block]) => block.trim().split(/\n */))
  const values = {}

  /** Runs a line in a real terminal, answers its questions, and returns it once the line has ended or has shown `until`. */
  async function type(line, { home, agents, cwd }, until) {
    const done = join(home.root, 'exit-code')
    rmSync(done, { force: true })
    const filled = line.replace(/\b[A-Z]{2,}\b/g, (word) => values[word] ?? word)
    const terminal = agents.open({
      argv: ['/bin/sh', '-c', `unset TMUX; ${filled}\necho $? > ${done}; sleep 600`],
      cwd,
    })
    const code = () => (existsSync(done) ? readFileSync(done, 'utf8') : '')
    let answered = ''
    function hasReached(until?) {
      const screen = terminal.screen()
      const asked = screen !== answered && question.exec(screen)?.[1]
      if (asked) {
        answered = screen
        const keys = asked.startsWith('y') ? ['y'] : [asked === '[y/N]' ? 'y' : 'okapi', 'Enter']
        for (const key of keys) terminal.press(key)
      }
      return code() !== '' || (until !== undefined && screen.includes(until))
    }
    async function reach(until?) {
      await terminal.waitUntil(() => hasReached(until), `"${filled}" never ended`)
      expect(code(), `${filled}\n${terminal.screen()}`).toBe(until === undefined ? '0\n' : '')
    }
    await reach(until)
    // `finish` goes on answering until the line ends.
    return { ...terminal, finish: () => reach() }
  }
  const run = async (line, place) => (await type(line, place)).screen()

  return {
    values,
    left,
    /** Runs the guide's next line, which must start with `start`, at each of these places. Returns the last output. */
    async next(start, ...places) {
      expect(left[0]).toContain(`baton ${start}`.trim())
      let shown = ''
      for (const place of places) shown = await run(left[0], place)
      left.shift()
      return shown
    },
    /** The same for a line that runs an agent in its terminal. Returns that terminal once it shows `until`. */
    start(start, place, until) {
      expect(left[0]).toContain(`baton ${start}`)
      return type(left.shift(), place, until)
    },
  }
}
