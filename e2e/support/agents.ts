import { configureAgents, trustFolder } from './configure.ts'
import { startModel } from './model.ts'
import { openTerminal } from './terminal.ts'

const flag = (name, value) => (value ? [name, value] : [])

// Each takes its prompt on stdin and prints JSON that names its session.
const headless = {
  'claude-code': (resume, args) => ['claude', '-p', '--output-format', 'json', ...args, ...flag('--resume', resume)],
  codex: (resume, args) => [
    'codex',
    'exec',
    '--json',
    '--skip-git-repo-check',
    ...args,
    ...flag('resume', resume),
    '-',
  ],
  'gemini-cli': (resume, args) => ['gemini', '--yolo', '-o', 'json', ...args, ...flag('--resume', resume)],
  opencode: (resume, args) => ['opencode', 'run', '--format', 'json', ...args, ...flag('-s', resume)],
}

/** The four real agents in a throwaway home, all talking to one scripted model. The caller calls `close`. */
export async function startAgents(home) {
  const model = await startModel()
  configureAgents(home, model.url)
  const terminals = []

  /** Runs a `Launch`, or any `{argv, cwd}`, in a real terminal. */
  function open(launch) {
    trustFolder(home, launch.cwd)
    const terminal = openTerminal(home, launch)
    terminals.push(terminal)
    return terminal
  }

  return {
    model,
    open,
    /** Runs one headless turn to its end, and throws if the agent fails, unless it `mayFail`. */
    async run(agent, prompt, { cwd, resume = undefined, args = [], env = {}, mayFail = false }) {
      const result = await home.start(headless[agent](resume, args), { cwd, env, input: prompt }).done
      if (result.code !== 0 && !mayFail) {
        throw new Error(`${agent} exited with ${result.code}:\n${result.stderr}\n${result.stdout}`)
      }
      return { ...result, session: /"(?:session_id|thread_id|sessionID)":\s*"([^"]+)"/.exec(result.stdout)?.[1] }
    },
    /** Opens a launch and waits for its first request. `heard` is all the conversation that reached the model. */
    async launch(launch) {
      const since = model.requests.length
      const terminal = open(launch)
      const heard = await model.heard('', { since }).catch((error) => {
        throw new Error(`${launch.argv[0]} never called the model. Its screen:\n${terminal.screen()}`, { cause: error })
      })
      return { terminal, heard }
    },
    /** What the model last heard and what each terminal shows, to explain a failure. */
    describe: () =>
      [
        ...model.requests.slice(-8).map(({ agent, fresh }) => `--- ${agent} sent ---\n${fresh.slice(-1500)}`),
        ...terminals.map((terminal) => `--- a terminal shows ---\n${terminal.screen().replace(/\s+$/gm, '')}`),
      ].join('\n'),
    async close() {
      for (const terminal of terminals) await terminal.close()
      model.close()
    },
  }
}
