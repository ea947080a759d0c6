import type { JsonRecord } from './damaged-line.ts'
import type { Edit } from './events.ts'
import { asList, asRecord, asRecords, asText } from './values.ts'

// Every agent's edit tool replaces a text, writes a whole file or applies a patch. Only the names of the fields differ.

const firstText = (input: JsonRecord, ...names: string[]): string | undefined =>
  names.map((name) => input[name]).find((value) => typeof value === 'string')

function editsOfFields(path: string, input: JsonRecord): Edit[] {
  return [input, ...asRecords(input.edits)].flatMap((one): Edit[] => {
    const before = firstText(one, 'old_string', 'oldString', 'old_str', 'oldText')
    const after = firstText(one, 'new_string', 'newString', 'new_str', 'newText', 'new_source')
    if ((before ?? after) !== undefined) return [{ path, kind: 'changed', before, after }]
    const whole = firstText(one, 'content', 'file_text')
    return whole === undefined ? [] : [{ path, kind: 'written', after: whole }]
  })
}

const kinds = { Add: 'created', Update: 'changed', Delete: 'deleted' } as const

/** A patch in the format of `apply_patch`. Its hunks have no line numbers. */
function editsOfPatch(patch: string): Edit[] {
  const [body = ''] = patch.replace('*** ', '\n*** ').split(/^\*\*\* End Patch/m, 1)
  return body
    .split(/^\*\*\* (?=(?:Add|Update|Delete) File: )/m)
    .slice(1)
    .map((part) => {
      const [head = '', verb, path = '', movedTo] =
        /^(\w+) File: (.*)\r?\n?(?:\*\*\* Move to: (.*)\r?\n?)?/.exec(part) ?? []
      const hunks = part.slice(head.length).replace(/^\*\*\* End of File\r?\n?/gm, '')
      return { path: path.trim(), kind: kinds[verb as keyof typeof kinds], movedTo: movedTo?.trim(), hunks }
    })
}

/** What a call asks to change in `files`, from its input: a patch, or a tool's fields. */
export function editsAskedFor([path]: string[], input: unknown): Edit[] {
  if (typeof input === 'string') return editsOfPatch(input)
  return path === undefined ? [] : editsOfFields(path, asRecord(input))
}

/** What was changed in one file, from a unified diff that the agent recorded. Undefined if it has no hunk. */
export function editsInDiff(path: string | undefined, diff: unknown, isNew = false): Edit[] | undefined {
  const text = asText(diff)
  const start = text.search(/^@@ -\d/m)
  if (path === undefined || start < 0) return undefined
  return [{ path, kind: isNew ? 'created' : 'changed', hunks: text.slice(start) }]
}

/** The same from hunks as the `diff` library gives them. */
export function editsInHunks(path: string | undefined, hunks: unknown): Edit[] | undefined {
  const lines = asRecords(hunks).flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${Number(oldStart)},${Number(oldLines)} +${Number(newStart)},${Number(newLines)} @@`,
    ...asList(lines).map(asText),
  ])
  return editsInDiff(path, lines.join('\n'))
}

/** The text that edits put into their files. */
export const textWrittenBy = (edits: Edit[]): string =>
  edits.flatMap(({ after, hunks }) => after ?? hunks?.match(/(?<=^\+).*/gm) ?? []).join('\n')
