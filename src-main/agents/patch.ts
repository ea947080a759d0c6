/** Every file that a patch adds, changes, deletes or moves to, as the patch spells it. */
export function patchedFiles(patch: string): string[] {
  const headers = patch.matchAll(/^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm)
  // Copied, since V8 keeps a whole string alive for as long as any part of it.
  return structuredClone([...headers].map(([, path = '']) => path.trim()))
}

/** The files that a patch deletes or moves away. Undefined if there are none. */
export function deletedByPatch(patch: string): string[] | undefined {
  const headers = patch.matchAll(
    /^[ \t]*\*\*\* (?:Delete File: (.+)|Update File: (.+)\r?\n[ \t]*\*\*\* Move to: .+)$/gm,
  )
  const paths = [...headers].map(([, deleted, moved = '']) => (deleted ?? moved).trim())
  return paths.length > 0 ? structuredClone(paths) : undefined
}
