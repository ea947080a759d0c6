import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { expect } from '@playwright/test'
import { prompts } from '../../src-main/agents/envelope.ts'
import { agents as table } from '../../src-main/agents/index.ts'
import { processStart } from '../../src-main/system/processes.ts'
import { allowNothing, chooseOpenCode, configureAgents, trustFolder } from './configure.ts'
import { startModel } from './model.ts'
import { openTerminal } from './terminal.ts'

/** Every real CLI that the tests run. */
export const programs = Object.values(table).flatMap(({ id: agent, name }) =>
  agent === 'opencode'
    ? [1, 2].map((generation) => ({ agent, name: `${name} ${generation}`, generation }))
    : [{ agent, name }],
)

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
  'copilot-cli': (resume, args) => [
    'copilot',
    '--allow-all-tools',
    '--output-format',
    'json',
    ...args,
    ...flag('--resume', resume),
  ],
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

/** Kills this home's OpenCode 2 service, which outlives the terminal that started it. */
async function killService(home) {
  const file = join(home.folder, '.local/state/opencode/service.json')
  if (!existsSync(file)) return
  const { pid } = JSON.parse(readFileSync(file, 'utf8'))
  // The file outlasts a kill, and its pid may be another program's by now.
  const isOurs = () => processStart(home.machine, pid) !== undefined && startedIn(home, pid)
  if (isOurs()) process.kill(pid, 'SIGKILL')
  await expect.poll(isOurs).toBe(false)
}

function startedIn(home, pid) {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(home.root)
  } catch {
    return process.platform !== 'linux'
  }
}

/** The real agents in a throwaway home, all talking to one scripted model. The caller calls `close`. */
export async function startAgents(home) {
  const model = await startModel()
  configureAgents(home, model.url, await freePort())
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
    /** Makes `opencode` the generation that this one of `programs` is. */
    use: ({ generation = 1 }) => chooseOpenCode(home, generation),
    allowNothing: () => allowNothing(home),
    killService: () => killService(home),
    /** Runs one headless turn to its end, and throws if the agent fails, unless it `mayFail`. */
    async run(agent, prompt, { cwd, resume = undefined, args = [], env = {}, mayFail = false }) {
      // In a folder that it does not trust, Codex may only read, and Copilot CLI skips the project's settings.
      if (agent === 'codex' || agent === 'copilot-cli') trustFolder(home, cwd)
      const result = await home.start(headless[agent](resume, args), { cwd, env, input: prompt }).done
      if (result.code !== 0 && !mayFail) {
        throw new Error(`${agent} exited with ${result.code}:\n${result.stderr}\n${result.stdout}`)
      }
      return {
        ...result,
        session: /"(?:session_id|thread_id|sessionID|sessionId)":\s*"([^"]+)"/.exec(result.stdout)?.[1],
      }
    },
    /** Opens a launch and waits for its first request. `heard` is all the conversation that reached the model. */
    async launch(launch) {
      const since = model.requests.length
      const terminal = open(launch)
      const heard = await model.heard('', { since, inVain: terminal.ended }).catch((error) => {
        throw new Error(`${launch.argv[0]} never called the model. Its screen:\n${terminal.screen()}`, { cause: error })
      })
      return { terminal, heard }
    },
    /** Starts the successor of an approval. Where Baton says that it waits, this types the prompt as a person would. */
    async takeOver({ launch, paste }) {
      if (!paste) return this.launch(launch)
      const since = model.requests.length
      const terminal = open(launch)
      await terminal.waitFor('</baton-packet>')
      await terminal.type(prompts.takeOver)
      await terminal.waitUntil(() => model.requests.length > since, 'Nothing was sent', { lostKey: 'Enter' })
      return { terminal, heard: model.requests[since].text }
    },
    /** What the model last heard and what each terminal shows, to explain a failure. */
    describe: () =>
      [
        ...model.requests.slice(-8).map(({ agent, fresh }) => `--- ${agent} sent ---\n${fresh.slice(-1500)}`),
        ...terminals.map((terminal) => `--- a terminal shows ---\n${terminal.screen().replace(/\s+$/gm, '')}`),
      ].join('\n'),
    async close() {
      for (const terminal of terminals) await terminal.close()
      await killService(home)
      model.close()
    },
  }
}
