import { patchedFiles } from '../patch.ts'
import { asRecord, asText } from '../values.ts'

export const shellTools = ['bash', 'powershell']
export const editTools = ['create', 'edit', 'apply_patch', 'str_replace_editor']

/** A patch is the tool's whole input, or its one field. */
export const patchIn = (input: unknown): string =>
  asText(input) || asText(asRecord(input).input ?? asRecord(input).patch)

/** The files that one of the `editTools` is to write. Undefined where its input has an unknown shape. */
export function filesNamedIn(tool: string, input: unknown): string[] | undefined {
  if (tool === 'apply_patch') return patchIn(input) ? patchedFiles(patchIn(input)) : undefined
  const { path, command } = asRecord(input)
  if (command === 'view') return []
  return typeof path === 'string' ? [path] : undefined
}
