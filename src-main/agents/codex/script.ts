import type { Todo } from '../events.ts'
import { todosOf } from '../values.ts'

// In code mode a tool call is JavaScript. It is never run: only what it holds as plain literals is read.

const string = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'|\x60[^\x60\\]*(?:\\.[^\x60\\]*)*\x60`
const escapes: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\n': '' }

function valueOfString(literal: string): string {
  return literal
    .slice(1, -1)
    .replace(/\\(?:u([0-9a-f]{4})|(.))/gis, (_, code: string | undefined, character: string) =>
      code ? String.fromCharCode(Number.parseInt(code, 16)) : (escapes[character] ?? character),
    )
}

const firstCall = new RegExp(String.raw`^tools\.exec_command\(\s*\{\s*["']?cmd["']?\s*:\s*(${string})\s*[,}]`, 's')

/** The command that a script starts with. Codex itself records a command only once it has exited. */
export function firstCommand(script: string): string | undefined {
  const start = script.indexOf('tools.')
  if (start < 0 || /\b(if|for|while|function)\b|=>|\/\/.*$/.test(script.slice(0, start))) return undefined
  const literal = firstCall.exec(script.slice(start))?.[1]
  return literal && !/^`.*\$\{/s.test(literal) ? valueOfString(literal) : undefined
}

const tokens = new RegExp(
  String.raw`(tools\.update_plan\()|["']?\b(step|status)["']?\s*:\s*(${string})|${string}|//[^\n]*|[{}]`,
  'gs',
)

/** The steps of the script's last `update_plan`, which leaves no record of its own. */
export function planIn(script: string): Todo[] | undefined {
  if (!script.includes('tools.update_plan(')) return undefined
  let steps: Record<string, string>[] = []
  let fields: Record<string, string> = {}
  let plan: Record<string, string>[] | undefined
  let called = false
  for (const [token, call, name, literal] of script.matchAll(tokens)) {
    if (call) {
      // Steps written before the call count when it names them by a variable.
      called = true
      if (steps.length > 0) plan = steps
      steps = []
    } else if (name && literal) fields[name] = valueOfString(literal)
    else if (token === '{' || token === '}') {
      if (fields.step) steps.push(fields)
      fields = {}
    }
  }
  const last = steps.length > 0 ? steps : plan
  return called && last ? todosOf(last, 'step') : undefined
}
