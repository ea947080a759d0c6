export interface PatchLine {
  kind: 'added' | 'removed' | 'kept' | 'note'
  text: string
  /** In the new file or, for a removed line, the old. */
  number?: number
}

export interface PatchFile {
  path: string
  added: number
  removed: number
  lines: PatchLine[]
}

/** The files of a patch as `git diff` writes it. */
export function parsePatch(patch: string): PatchFile[] {
  return patch
    .split(/^diff --git /m)
    .slice(1)
    .map((text) => parseFile(text.replace(/\n$/, '').split('\n')))
}

function parseFile(all: string[]): PatchFile {
  const firstHunk = all.findIndex((line) => line.startsWith('@@'))
  const header = firstHunk < 0 ? all : all.slice(0, firstHunk)
  const lines = firstHunk < 0 ? [noteFor(header)] : parseHunks(all.slice(firstHunk))
  const total = (kind: PatchLine['kind']): number => lines.filter((line) => line.kind === kind).length
  const path = header[0]?.match(/ "?b\/(.*?)"?$/)?.[1] ?? header[0] ?? ''
  return { path, added: total('added'), removed: total('removed'), lines }
}

function noteFor(header: string[]): PatchLine {
  if (header.some((line) => /^(GIT binary patch|Binary files)/.test(line))) return { kind: 'note', text: 'Binary file' }
  return { kind: 'note', text: header.filter((line) => /^(rename|new|old|deleted) /.test(line)).join(', ') }
}

function parseHunks(lines: string[]): PatchLine[] {
  let before = 0
  let after = 0
  return lines.map((line): PatchLine => {
    const text = line.slice(1)
    if (line.startsWith('+')) return { kind: 'added', text, number: after++ }
    if (line.startsWith('-')) return { kind: 'removed', text, number: before++ }
    if (line.startsWith(' ')) {
      before++
      return { kind: 'kept', text, number: after++ }
    }
    const hunk = line.match(/^@@ -(\d+)\S* \+(\d+)/)
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])]
    return { kind: 'note', text: line }
  })
}
