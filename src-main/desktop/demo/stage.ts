import { execFileSync } from 'node:child_process'
import { appendFileSync, existsSync, readFileSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { stringify } from 'smol-toml'
import { claudeCode } from '../../agents/claude-code/index.ts'
import { Script } from '../../agents/claude-code/script.ts'
import { hashOf, trustKey } from '../../agents/codex/hook-trust.ts'
import { prompts } from '../../agents/envelope.ts'
import type { HookGroup } from '../../agents/hooks.ts'
import { inProfile, listProfiles } from '../../agents/profiles.ts'
import { type InputOf, type OperationName, perform, type ResultOf } from '../../api/operations.ts'
import { type Baton, openBaton } from '../../catalog/baton.ts'
import { handleSessionStart } from '../../relief/turns.ts'
import { writeFileAtomic } from '../../system/files.ts'
import { gitCommand } from '../../system/git.ts'
import { homeFolder, type Machine } from '../../system/machine.ts'
import { minute } from '../../system/time.ts'
import { type NativeSession, writeProcessSettings } from '../../team/sessions.ts'

/** Plays the agents' part on one machine, with a clock that can be set back. All else is Baton's real code. */
export class Stage {
  readonly baton: Baton
  readonly home: string
  #behindMs = 0

  constructor(machine: Machine) {
    this.baton = openBaton({ ...machine, now: () => machine.now() - this.#behindMs })
    this.home = homeFolder(machine)
  }

  /** What follows happened this many minutes ago. */
  at(minutesAgo: number): void {
    this.#behindMs = minutesAgo * minute
  }

  async run<Name extends OperationName>(name: Name, input: InputOf<Name>, cwd = this.home): Promise<ResultOf<Name>> {
    const { signal } = new AbortController()
    const call = { caller: { kind: 'person' } as const, cwd, signal, progress() {}, confirm: async () => {} }
    return (await perform(this.baton, name, input, call)).result as ResultOf<Name>
  }

  /** Without a setting, the point at which the scripted model compacts is unknown, and no gauge is shown. */
  configure(): void {
    const settings = join(claudeCode.configFolder(this.baton.machine), 'settings.json')
    writeFileAtomic(settings, `${JSON.stringify({ autoCompactWindow: 400_000 }, null, 2)}\n`)
  }

  git(cwd: string, ...args: string[]): void {
    const date = new Date(this.baton.machine.now()).toISOString()
    const identity = ['-c', 'user.name=Demo', '-c', 'user.email=demo@example.com']
    const command = gitCommand(this.baton.machine, cwd, [...identity, ...args])
    const env = { ...command.options.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date }
    execFileSync(command.program, command.args, { ...command.options, env, stdio: 'pipe' })
  }

  repository(name: string, files: Record<string, string>): string {
    const cwd = join(this.home, 'code', name)
    for (const [path, text] of Object.entries(files)) writeFileAtomic(join(cwd, path), text)
    this.git(cwd, 'init', '-q', '-b', 'main')
    this.git(cwd, 'add', '-A')
    this.git(cwd, 'commit', '-qm', `Start ${name}`)
    return cwd
  }

  session(cwd: string, title: string, prompt: string, id?: string): Script {
    // A successor goes on in the profile in which Baton wrote its session.
    const profile = listProfiles(this.baton.machine).find(
      ({ name }) => id && name === this.baton.catalog.get(id)?.profile,
    )
    const machine = profile ? inProfile(this.baton.machine, profile) : this.baton.machine
    const script = new Script(machine, { cwd, id }).prompt(prompt).title(title)
    script.raw({ type: 'permission-mode', permissionMode: 'acceptEdits' })
    const configFolder = claudeCode.configFolder(machine)
    handleSessionStart(
      this.baton.store,
      { agent: claudeCode.id, id: script.id, file: script.file, cwd, configFolder },
      'startup',
    )
    this.startedPlainly({ agent: claudeCode.id, id: script.id, file: script.file, cwd })
    return script
  }

  /** The demo's own process stands in for every agent's, and its flags are no agent's. */
  startedPlainly(session: NativeSession): void {
    writeProcessSettings(this.baton.store, session, { pid: process.pid, settings: {} })
  }

  /** Does what a person does under "Hooks need review". */
  trustCodexHooks(): void {
    const folder = join(this.home, '.codex')
    const written: Record<string, HookGroup[]> = JSON.parse(readFileSync(join(folder, 'hooks.json'), 'utf8')).hooks
    const hooks = Object.entries(written).flatMap(([event, groups]) =>
      groups.flatMap(({ matcher, hooks }, group) =>
        hooks.map((handler, index) => ({ event, group, index, matcher, handler })),
      ),
    )
    const state = Object.fromEntries(hooks.map((hook) => [trustKey(folder, hook), { trusted_hash: hashOf(hook) }]))
    appendFileSync(join(folder, 'config.toml'), `\n${stringify({ hooks: { state } })}`)
  }

  edit(script: Script, path: string, text: string): void {
    const file = join(script.cwd, path)
    if (!existsSync(file)) script.edit(path, text)
    else script.call('Edit', { file_path: file, old_string: readFileSync(file, 'utf8'), new_string: text })
    writeFileAtomic(file, text)
    this.date(file)
  }

  /** Reads each file and says what it found, while its context grows from one size to the other. */
  explore(script: Script, findings: [path: string, finding: string][], from: number, to: number): void {
    for (const [index, [path, finding]] of findings.entries()) {
      const contextTokens = Math.round(from + (to - from) * ((index + 1) / findings.length) ** 1.4)
      script.call('Read', { file_path: join(script.cwd, path) }).reply(finding, { contextTokens })
    }
  }

  /** Ends a turn, and dates the transcript to it. */
  finish(script: Script, reply?: string, contextTokens?: number): Script {
    if (reply) script.reply(reply, { contextTokens })
    this.date(script.file)
    return script
  }

  /** Gives a file the stage's time. */
  date(file: string): void {
    const now = new Date(this.baton.machine.now())
    utimesSync(file, now, now)
  }

  async join(script: Script, member: string, claims: string[], sibling = false): Promise<string> {
    const { instance } = await this.run('join', { member, session: script.id, sibling })
    for (const target of claims) await this.run('claim', { target, as: instance }, script.cwd)
    return instance
  }

  /** Starts as a real successor does: in the session that holds the packet. */
  async succeed(relief: string): Promise<Script> {
    const { successor, title } = await this.run('relief show', { id: relief })
    const instance = (await this.run('status', {})).instances.find(({ id }) => id === successor)
    if (!instance?.session) throw new Error(`Relief ${relief} has no successor to play.`)
    await this.baton.catalog.refresh()
    const script = this.session(instance.cwd, title ?? instance.id, prompts.takeOver, instance.session)
    return this.finish(script, 'I have read the packet, and hold the claims. Tell me when to go on.', 18_000)
  }
}
