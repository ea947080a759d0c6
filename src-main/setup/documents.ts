import { isDeepStrictEqual } from 'node:util'
import { applyEdits, type JSONPath, modify, type ParseError, parse as parseJsonc, visit } from 'jsonc-parser'
import { parse as parseToml, stringify as stringifyToml } from 'smol-toml'
import type { SettingsFile } from '../agents/hooks.ts'
import { messageOf, Refusal } from '../system/errors.ts'

// Another program's settings are edited as text, so that the person's order, layout and comments stay.

export type ConfigTable = Record<string, unknown>

export const isTable = (value: unknown): value is ConfigTable =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

export function unreadable(file: string, reason: string): Refusal {
  return new Refusal('unreadable-settings', `${file} was left as it is: ${reason}. Mend it, then try again.`)
}

function parseWithComments(text: string): unknown {
  const errors: ParseError[] = []
  const value = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
  if (errors[0]) throw new Error(`line ${text.slice(0, errors[0].offset).split('\n').length}`)
  return value === undefined ? {} : value
}

export function parseDocument({ file, takesComments }: SettingsFile, text: string): ConfigTable {
  let value: unknown
  try {
    if (file.endsWith('.toml')) value = parseToml(text, { integersAsBigInt: 'asNeeded' })
    else value = takesComments ? parseWithComments(text) : JSON.parse(text.trim() || '{}')
  } catch (error) {
    // The parsers quote the text around the fault, and settings can hold keys.
    const line = (error as { line?: number }).line ?? /line (\d+)/.exec(messageOf(error))?.[1]
    throw unreadable(
      file,
      `it is not valid ${file.endsWith('.toml') ? 'TOML' : 'JSON'}${line ? ` at line ${line}` : ''}`,
    )
  }
  if (!isTable(value)) throw unreadable(file, 'it does not hold a JSON object')
  return value
}

/** Comments are no data, but they are the person's. In TOML, a `#` inside a string counts too. */
export function commentsIn({ file }: SettingsFile, text: string): string[] {
  if (file.endsWith('.toml')) return text.match(/#.*/g) ?? []
  const comments: string[] = []
  visit(text, { onComment: (offset, length) => comments.push(text.slice(offset, offset + length)) })
  return comments
}

export function tableAt(settings: SettingsFile, text: string, key: string): ConfigTable {
  const table = parseDocument(settings, text)[key] ?? {}
  if (!isTable(table)) throw unreadable(settings.file, `"${key}" is not an object`)
  return table
}

/** Compares as plain data. The TOML parser's tables have no prototype, so a strict comparison would fail. */
export const sameData = (a: unknown, b: unknown): boolean => isDeepStrictEqual(structuredClone(a), structuredClone(b))

const lineEnd = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n')

/** Sets the value at `path`; undefined removes it. */
export function setJson(text: string, path: JSONPath, value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  '
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: lineEnd(text) }
  const start = text.trim() ? text : '{}\n'
  return applyEdits(start, modify(start, path, value, { formattingOptions }))
}

/** Sets the table `[table.name]`; undefined removes it, with the tables under it. */
export function setToml(text: string, table: string, name: string, value: ConfigTable | undefined): string {
  const own = new RegExp(`^\\s*\\[\\s*${table}\\s*\\.\\s*["']?${name}["']?\\s*[.\\]]`)
  const sections = text.split(/^(?=[ \t]*\[)/m)
  // A comment that ends a section is about the next one.
  const closingComment = (section: string): string => /(?<=\n)(?:[ \t]*#.*\r?\n(?:\r?\n)*)+$/.exec(section)?.[0] ?? ''
  const rest = sections.map((section) => (own.test(section) ? closingComment(section) : section)).join('')
  if (!value) return rest
  const block = `${rest.trim() ? (rest.endsWith('\n') ? '\n' : '\n\n') : ''}${stringifyToml({ [table]: { [name]: value } }).trim()}\n`
  return rest + block.replaceAll('\n', lineEnd(text))
}
