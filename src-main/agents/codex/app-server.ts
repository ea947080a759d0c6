import { spawn } from 'node:child_process'
import { basename, dirname } from 'node:path'
import { createInterface } from 'node:readline'
import { z } from 'zod'
import { Refusal } from '../../system/errors.ts'
import { findProgram } from '../../system/installed.ts'
import { homeFolder, type Machine } from '../../system/machine.ts'
import type { AppList } from '../app-list.ts'
import { parseRecord } from '../damaged-line.ts'
import { objectOf } from '../rewrite.ts'

type Ask = (method: string, params: object) => Promise<unknown>

const patienceMs = 30_000
/** Changing a list needs none of what would reach the network. */
const args = ['analytics.enabled', 'features.plugins', 'features.apps'].flatMap((key) => ['-c', `${key}=false`])
const pageSchema = z.object({ data: z.array(z.object({ id: z.string() })), nextCursor: z.string().nullish() })

const failure = (why: string): Refusal => new Refusal('app-server', `Codex's app server ${why}`)

/** Runs `codex app-server`, which speaks JSON-RPC on its stdio, one line a message and one question at a time. */
async function withAppServer<T>(machine: Machine, work: (ask: Ask) => Promise<T>): Promise<T> {
  const program = findProgram(machine, 'codex')
  if (!program) throw new Refusal('no-app', 'Codex is not installed here.')
  const { ELECTRON_RUN_AS_NODE: _, ...env } = machine.env
  const options = { cwd: homeFolder(machine), env, windowsHide: true }
  // Only a shell starts the `.cmd` file that npm installs on Windows.
  const child = program.endsWith('.cmd')
    ? spawn(`"${program}" app-server ${args.join(' ')}`, { ...options, shell: true })
    : spawn(program, ['app-server', ...args], options)
  let complaint = ''
  child.stderr.setEncoding('utf8').on('data', (text) => {
    complaint = (complaint + text).slice(-400)
  })
  child.stdin.on('error', () => {})
  const ended = new Promise<void>((resolve) => child.on('exit', () => resolve()).on('error', () => resolve()))
  const reader = createInterface({ input: child.stdout })
  const lines = reader[Symbol.asyncIterator]()
  const giveUpSoon = (): NodeJS.Timeout =>
    setTimeout(() => {
      complaint = 'It did not answer.'
      child.kill()
      reader.close()
    }, patienceMs)
  let id = 0
  const ask: Ask = async (method, params) => {
    child.stdin.write(`${JSON.stringify({ id: ++id, method, params })}\n`)
    const timer = giveUpSoon()
    try {
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        const reply = objectOf(parseRecord(line.value))
        if (reply.id !== id || reply.method) continue
        if (reply.error) throw failure(`refused ${method}: ${String(objectOf(reply.error).message).slice(0, 200)}`)
        return reply.result
      }
      throw failure(`stopped. ${complaint.trim()}`.trim())
    } finally {
      clearTimeout(timer)
    }
  }
  try {
    await ask('initialize', { clientInfo: { name: 'baton', version: '1' } })
    child.stdin.write('{"method":"initialized"}\n')
    return await work(ask)
  } finally {
    child.stdin.end()
    const timer = giveUpSoon()
    await ended
    clearTimeout(timer)
  }
}

/** As Codex's editor extension asks: from the index alone, which lacks a rollout that was added later. */
async function* listThreads(ask: Ask, archived: boolean): AsyncGenerator<string> {
  let cursor: string | null | undefined
  do {
    const page = pageSchema.safeParse(await ask('thread/list', { useStateDbOnly: true, archived, cursor, limit: 100 }))
    if (!page.success) throw failure('lists its threads in a way that Baton does not know.')
    for (const { id } of page.data.data) yield id
    cursor = page.data.nextCursor
  } while (cursor)
}

export const appList: AppList = {
  isArchived: (transcript) => basename(dirname(transcript)) === 'archived_sessions',
  open: (machine, work) =>
    withAppServer(machine, (ask) =>
      work({
        async read() {
          const states = new Map<string, 'listed' | 'archived'>()
          for await (const id of listThreads(ask, false)) states.set(id, 'listed')
          for await (const id of listThreads(ask, true)) states.set(id, 'archived')
          return states
        },
        async change(change, { id: threadId, title: name }) {
          // Naming a thread puts it into the index. Codex takes one out only by archiving or deleting it.
          await (change === 'add' ? ask('thread/name/set', { threadId, name }) : ask(`thread/${change}`, { threadId }))
        },
      }),
    ),
}
