import type { Happening, HookEvent, HookOutput } from './hooks.ts'

// Other agents took their hook protocol from Claude Code, so they differ mostly in their events and tools.

export type Payload = Record<string, unknown>

export function textAt(payload: unknown, name: string): string {
  const value = (payload as Payload | null | undefined)?.[name]
  if (typeof value !== 'string') throw new Error(`its payload has no text at "${name}"`)
  return value
}

export type Readers = Record<string, (payload: Payload) => Happening | undefined>

export const sharedReaders = {
  SessionStart: ({ source }) => ({ kind: 'start', source: typeof source === 'string' ? source : 'startup' }),
  UserPromptSubmit: (payload) => ({ kind: 'prompt', prompt: textAt(payload, 'prompt') }),
  PostToolUse: () => ({ kind: 'tool' }),
  PreCompact: () => ({ kind: 'compact' }),
  Stop: () => ({ kind: 'stop' }),
  SessionEnd: () => ({ kind: 'end' }),
} satisfies Readers

/** Events of the protocol that Baton has no use for. A person may still point them at `baton hook`. */
const unused = /^(PostCompact|PostToolUseFailure|PermissionRequest|Notification|Subagent(Start|Stop))$/

export function readPayload(readers: Readers, value: unknown): HookEvent | undefined {
  const name = textAt(value, 'hook_event_name')
  const payload = value as Payload
  if (!Object.hasOwn(readers, name)) {
    if (unused.test(name)) return undefined
    throw new Error(`it sent the unknown event ${JSON.stringify(name.slice(0, 80))}`)
  }
  const happening = readers[name]?.(payload)
  // A subagent edits as its session does, but what is meant for the session must not go to it.
  const inSubagent = Boolean(payload.agent_id)
  if (!happening || (inSubagent && !['edit', 'tool', 'waiting'].includes(happening.kind))) return undefined
  const file = !inSubagent && typeof payload.transcript_path === 'string' ? payload.transcript_path : null
  return { ...happening, session: { id: textAt(payload, 'session_id'), file, cwd: textAt(payload, 'cwd') } }
}

export function writeReply({ kind }: HookEvent, { denial, context, notice }: HookOutput): string {
  if (denial && kind === 'prompt') return JSON.stringify({ decision: 'block', reason: denial })
  const hookEventName = kind === 'start' ? 'SessionStart' : kind === 'edit' ? 'PreToolUse' : 'UserPromptSubmit'
  const hookSpecificOutput = denial
    ? { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: denial }
    : context && { hookEventName, additionalContext: context }
  return hookSpecificOutput || notice ? JSON.stringify({ hookSpecificOutput, systemMessage: notice }) : ''
}
