/** Every file that a patch adds, changes, deletes or moves to, as the patch spells it. */
export function patchedFiles(patch: string): string[] {
  const headers = patch.matchAll(/^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm)
  return [...headers].map(([, path = '']) => path.trim())
}
