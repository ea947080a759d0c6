import type { SettingsFile } from '../agents/hooks.ts'
import { sameData, setJson, tableAt } from './documents.ts'

const key = 'statusLine'

/**
 * Adds Baton's hook to the command of a status line, and takes it out again. The person's own command stays in it word
 * for word, so it needs no record elsewhere, never waits for Baton, and works on if Baton is deleted.
 */
export function statusLineEdits(
  settings: SettingsFile,
  hook: string,
): Record<'add' | 'remove', (text: string) => string> {
  const before = `baton_input=$(cat); printf %s "$baton_input" | ${hook} >/dev/null 2>&1 & printf '%s\\n' "$baton_input" | (\n`
  const after = '\n)'
  const alone = { type: 'command', command: hook }
  return {
    add(text) {
      const line = tableAt(settings, text, key)
      if (sameData(line, {})) return setJson(text, [key], alone)
      const { command } = line
      if (typeof command !== 'string' || !command.trim() || command.includes(hook)) return text
      return setJson(text, [key, 'command'], before + command + after)
    },
    remove(text) {
      const { command } = tableAt(settings, text, key)
      if (command === hook) return setJson(text, [key], undefined)
      if (typeof command !== 'string' || !command.startsWith(before) || !command.endsWith(after)) return text
      return setJson(text, [key, 'command'], command.slice(before.length, -after.length))
    },
  }
}
