/** Every file that a patch adds, changes, deletes or moves to, as the patch spells it. */
export function patchedFiles(patch: string): string[] {
  const headers = patch.matchAll(/^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm)
  // Copied, since V8 keeps a whole string alive for as long as any part of it.
  return structuredClone([...headers].map(([, path = '']) => path.trim()))
}
