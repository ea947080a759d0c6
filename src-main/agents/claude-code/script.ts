import { randomUUID } from 'node:crypto'
import { appendFileSync, rmSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { crc32 } from 'node:zlib'
import { makePrivateFolder, writeFileAtomic } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import type { Todo } from '../events.ts'
import { readSideFile } from '../folders.ts'
import { config, projectFolder } from './config.ts'

export interface ScriptOptions {
  cwd: string
  id?: string
  model?: string
  branch?: string
  headless?: boolean
  version?: string
}

type Fields = Record<string, unknown>

const token = (prefix: string): string => `${prefix}_${randomUUID().replaceAll('-', '').slice(0, 24)}`

/** Writes a transcript as Claude Code would, record by record, for the demo and for tests. Times are the machine's. */
export class Script {
  readonly id: string
  readonly cwd: string
  readonly file: string
  /** The next record's parent. Setting it back to an earlier value rewinds. */
  parent: string | null = null
  readonly #machine: Machine
  readonly #options: ScriptOptions
  readonly #agentId: string | undefined
  #contextTokens = 14_000

  constructor(machine: Machine, options: ScriptOptions, agentId?: string) {
    this.#machine = machine
    this.#options = options
    this.#agentId = agentId
    this.id = options.id ?? randomUUID()
    this.cwd = options.cwd
    const path = agentId ? join(this.id, 'subagents', `agent-${agentId}`) : this.id
    this.file = join(projectFolder(machine, options.cwd), `${path}.jsonl`)
    // A session that is there already goes on from its last record.
    const earlier = options.id && !agentId ? readSideFile(this.file) : ''
    this.parent = [...earlier.matchAll(/"uuid":"([^"]+)"/g)].at(-1)?.[1] ?? null
  }

  /** Appends a record as it is. */
  raw(record: Fields): this {
    makePrivateFolder(dirname(this.file))
    appendFileSync(this.file, `${JSON.stringify(record)}\n`, { mode: 0o600 })
    return this
  }

  /** Appends a record to the chain. */
  record(type: string, fields: Fields): this {
    const { cwd, branch = 'main', headless, version = '2.1.358' } = this.#options
    const parentUuid = this.parent
    this.parent = randomUUID()
    return this.raw({
      parentUuid,
      isSidechain: this.#agentId !== undefined,
      agentId: this.#agentId,
      type,
      ...fields,
      uuid: this.parent,
      timestamp: new Date(this.#machine.now()).toISOString(),
      entrypoint: headless ? 'sdk-cli' : 'cli',
      cwd,
      sessionId: this.id,
      version,
      gitBranch: branch,
    })
  }

  prompt(text: string): this {
    const author = this.#options.headless
      ? { promptSource: 'sdk' }
      : { promptSource: 'typed', origin: { kind: 'human' } }
    return this.record('user', { message: { role: 'user', content: text }, ...author })
  }

  reply(text: string, { contextTokens }: { contextTokens?: number } = {}): this {
    return this.#assistant({ type: 'text', text }, 'end_turn', contextTokens)
  }

  /** A tool call and, unless `pending`, its result. `fields` go on the result's record. */
  call(
    name: string,
    input: Fields,
    result: { output?: string; failed?: boolean; pending?: boolean; fields?: Fields } = {},
  ): this {
    const { output = 'OK', failed = false, pending, fields } = result
    const id = token('toolu')
    this.#assistant({ type: 'tool_use', id, name, input }, 'tool_use')
    if (pending) return this
    const content = [{ tool_use_id: id, type: 'tool_result', content: output, is_error: failed }]
    const toolUseResult = failed ? `Error: ${output}` : { stdout: output }
    return this.record('user', { message: { role: 'user', content }, toolUseResult, ...fields })
  }

  /** Records an edit. The file itself is not touched. */
  edit(path: string, content = 'export {}\n'): this {
    return this.call('Write', { file_path: resolve(this.cwd, path), content })
  }

  command(command: string, result: { failed?: boolean; output?: string; pending?: boolean } = {}): this {
    const { failed = false, output = failed ? '' : 'OK', pending } = result
    return this.call('Bash', { command }, { output: failed ? `Exit code 1\n${output}` : output, failed, pending })
  }

  /** A plain string is a pending item. */
  todos(todos: (Todo | string)[]): this {
    const items = todos.map((todo) => (typeof todo === 'string' ? { text: todo, status: 'pending' } : todo))
    return this.call('TodoWrite', {
      todos: items.map(({ text, status }) => ({ content: text, status, activeForm: text })),
    })
  }

  title(aiTitle: string): this {
    return this.raw({ type: 'ai-title', aiTitle, sessionId: this.id })
  }

  compact(summary?: string): this {
    const logicalParentUuid = this.parent
    const compactMetadata = { trigger: 'auto', preTokens: this.#contextTokens, postTokens: 9000 }
    this.parent = null
    this.#contextTokens = 20_000
    const content = `This session is being continued from a previous conversation.${summary ? `\n\nSummary:\n${summary}` : ''}`
    const message = { role: 'user', content }
    this.record('system', { subtype: 'compact_boundary', logicalParentUuid, compactMetadata })
    return this.record('user', { message, isCompactSummary: true })
  }

  /** `resetsAt` is in epoch milliseconds. */
  usageLimit({ resetsAt }: { resetsAt?: number } = {}): this {
    const reset = resetsAt && `Claude AI usage limit reached|${Math.floor(resetsAt / 1000)}`
    return this.apiError(reset || 'API Error: Request rejected (429) · You have reached your usage limit.')
  }

  apiError(text: string, error = 'rate_limit'): this {
    const message = { id: randomUUID(), model: '<synthetic>', role: 'assistant', content: [{ type: 'text', text }] }
    return this.record('assistant', { message, isApiErrorMessage: true, error })
  }

  /** The file in which `mark` registers a process. */
  get markFile(): string {
    return join(config.folder(this.#machine), 'sessions', `${crc32(this.id)}.json`)
  }

  /** Registers a process for the session: this one or, for `killed`, one that is gone. `ended` takes that back. */
  mark(status: 'busy' | 'idle' | 'waiting' | 'killed' | 'ended', waitingFor?: string): this {
    const { id: sessionId, cwd, markFile: file } = this
    const gone = { procStart: '1', startedAt: 0, status: 'busy' }
    const mark = { pid: process.pid, sessionId, cwd, ...(status === 'killed' ? gone : { status, waitingFor }) }
    if (status === 'ended') rmSync(file, { force: true })
    else writeFileAtomic(file, JSON.stringify(mark))
    return this
  }

  /** Starts a subagent, and returns the script of its own transcript. */
  subagent(description: string): Script {
    const agentId = token('a').replace('_', '').slice(0, 17)
    this.call(
      'Agent',
      { description, prompt: description },
      { fields: { toolUseResult: { status: 'async_launched', agentId } } },
    )
    const script = new Script(this.#machine, { ...this.#options, id: this.id }, agentId)
    script.record('user', { message: { role: 'user', content: description } })
    appendFileSync(script.file.replace(/\.jsonl$/, '.meta.json'), JSON.stringify({ description }), { mode: 0o600 })
    return script
  }

  #assistant(block: Fields, stop: string, contextTokens = this.#contextTokens + 400): this {
    this.#contextTokens = contextTokens
    const { model = 'claude-opus-5-6' } = this.#options
    const usage = { input_tokens: 0, cache_read_input_tokens: contextTokens, output_tokens: 50 }
    const message = { id: token('msg'), role: 'assistant', model, content: [block], stop_reason: stop, usage }
    return this.record('assistant', { message })
  }
}
