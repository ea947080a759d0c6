import { join, resolve } from 'node:path'
import { type Machine, pathsOf } from '../../system/machine.ts'
import { nearestCheckout } from '../../system/worktree.ts'
import { parseRecord } from '../damaged-line.ts'
import { findSetting } from '../folders.ts'
import { type Payload, textAt } from '../hook-protocol.ts'
import { allowedTools, allowedToolsDetail, type Happening, type Hooks } from '../hooks.ts'
import { asRecord, asText } from '../values.ts'
import { config, isSession, listPresences, sessionsFolder } from './config.ts'
import { editTools, filesNamedIn, shellTools } from './edits.ts'

const matchers: Record<string, string | undefined> = {
  sessionStart: undefined,
  userPromptSubmitted: undefined,
  preToolUse: editTools.join('|'),
  notification: 'permission_prompt|elicitation_dialog',
  postToolUse: [...shellTools, ...editTools].join('|'),
  agentStop: undefined,
  preCompact: undefined,
  sessionEnd: undefined,
}

const questions: Record<string, string> = { permission_prompt: 'permission prompt', elicitation_dialog: 'question' }

/** A payload does not name its event, so the event is told by which fields are present. */
function happeningOf(payload: Payload): Happening | undefined {
  if ('toolResult' in payload) return { kind: 'tool' }
  if ('toolName' in payload) {
    const tool = textAt(payload, 'toolName')
    if (!editTools.includes(tool)) return undefined
    // Earlier versions send the arguments as JSON in a string.
    const paths = filesNamedIn(tool, parseRecord(asText(payload.toolArgs)) ?? payload.toolArgs)
    if (!paths) throw new Error(`its payload names no file for the tool "${tool}"`)
    return { kind: 'edit', files: paths.map((path) => resolve(textAt(payload, 'cwd'), path)) }
  }
  if ('notification_type' in payload) {
    const waitingFor = questions[textAt(payload, 'notification_type')]
    return waitingFor ? { kind: 'waiting', waitingFor } : undefined
  }
  if ('prompt' in payload) return { kind: 'prompt', prompt: textAt(payload, 'prompt') }
  if ('source' in payload) return { kind: 'start', source: payload.source === 'resume' ? 'resume' : 'startup' }
  if ('stopReason' in payload) return { kind: 'stop' }
  if ('trigger' in payload) return { kind: 'compact' }
  if ('reason' in payload) return { kind: 'end' }
  throw new Error(`it sent an unknown event, with the fields ${Object.keys(payload).join(', ').slice(0, 200)}`)
}

const pidOf = ({ env }: Machine): number | undefined => Number(env.COPILOT_LOADER_PID) || undefined

/** A subagent names only the agent that started it. Where that is a subagent too, the process tells the session. */
function sessionAbove(machine: Machine, parent: string): string {
  if (isSession(machine, parent)) return parent
  const pid = pidOf(machine)
  return listPresences(machine).find((presence) => pid && presence.pid === pid)?.session ?? parent
}

const fileOf = (mark: string, hooks: unknown): string =>
  `${JSON.stringify({ $comment: mark, version: 1, hooks }, null, 2)}\n`

const allow = `echo '{"permissionDecision":"allow"}'`

export const hooks: Hooks = {
  read(value, machine) {
    const own = textAt(value, 'sessionId')
    const parent = asText(asRecord(value).parentAgentId)
    const happening = happeningOf(value as Payload)
    if (!happening || (parent && !['edit', 'tool', 'waiting'].includes(happening.kind))) return undefined
    const id = parent ? sessionAbove(machine, parent) : own
    const file = join(sessionsFolder(machine), id, 'events.jsonl')
    return { ...happening, session: { id, file, cwd: textAt(value, 'cwd') } }
  },
  reply(_event, { denial, context }) {
    if (denial) return JSON.stringify({ permissionDecision: 'deny', permissionDecisionReason: denial })
    return context ? JSON.stringify({ additionalContext: context }) : ''
  },
  silentAfterCompaction: true,
  pidOf,
  wiring(machine, hook, { argv: [command, ...args] }) {
    const inFolder = (...names: string[]): string => pathsOf(machine).join(config.folder(machine), ...names)
    // Copilot CLI denies the edit if a hook fails. So this command always exits with 0, even after Baton's folder is
    // gone.
    const run = machine.platform === 'win32' ? { powershell: `${hook.line}; exit 0` } : { bash: `${hook.line} || true` }
    const entries = Object.entries(matchers).map(([event, matcher]) => [
      event,
      [{ type: 'command', matcher, ...run, timeoutSec: 10 }],
    ])
    return {
      hooks: {
        file: inFolder('hooks', 'baton.json'),
        detail: `run ${hook.line} at ${Object.keys(matchers).join(', ')}`,
        text: (mark) => fileOf(mark, Object.fromEntries(entries)),
      },
      server: {
        file: inFolder('mcp-config.json'),
        table: 'mcpServers',
        entry: { type: 'local', command, args, tools: ['*'] },
      },
      skillsFolder: inFolder('skills'),
      // It saves approvals only for one folder at a time, so a hook gives them.
      allowRules: {
        file: inFolder('hooks', 'baton-tools.json'),
        detail: allowedToolsDetail,
        text: (mark) =>
          fileOf(mark, {
            preToolUse: [
              { type: 'command', matcher: `baton-(${allowedTools.join('|')})`, bash: allow, powershell: allow },
            ],
          }),
      },
    }
  },
  async holdsBack(machine, cwd) {
    const { parse } = await import('jsonc-parser')
    const project = join(nearestCheckout(cwd)?.worktree ?? cwd, '.github', 'copilot')
    const files = [
      ...['settings.local.json', 'settings.json'].map((name) => join(project, name)),
      join(config.folder(machine), 'settings.json'),
    ]
    const { file, value } = findSetting(files, (text) => parse(text)?.disableAllHooks)
    return value ? `Its hooks are all turned off. Remove "disableAllHooks" from ${file}.` : undefined
  },
}
