import { readFileSync } from 'node:fs'
import { decodeText } from '../../system/encoding.ts'

/** The fields of a `settings.json` that Baton reads. */
export interface ClaudeSettings {
  autoCompactWindow?: unknown
  autoCompactEnabled?: unknown
  cleanupPeriodDays?: unknown
  modelSettings?: Record<string, { autoCompactWindow?: unknown } | undefined>
  permissions?: Partial<Record<'allow' | 'ask' | 'deny', unknown>>
  sandbox?: { enabled?: unknown }
  hooks?: { PreToolUse?: unknown }
  env?: Record<string, unknown>
}

export function readSettingsFile(file: string): ClaudeSettings {
  try {
    return JSON.parse(decodeText(readFileSync(file))) ?? {}
  } catch {
    // Claude Code passes over a file that it cannot read, too.
    return {}
  }
}
