interface PatchLine {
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
  return { path: pathIn(header), added: total('added'), removed: total('removed'), lines }
}

/** The first line names the file twice, with nothing but the middle to tell where one name ends. */
function pathIn([names = '', ...header]: string[]): string {
  const renamed = header.find((line) => line.startsWith('rename to '))?.slice('rename to '.length)
  const path = renamed ?? names.slice((names.length + 1) / 2).replace(/^("?)b\//, '$1')
  if (!path.startsWith('"')) return path
  // Git quotes an unusual name, and writes its bytes in octal.
  const decode = (run: string): string =>
    new TextDecoder().decode(Uint8Array.from(run.split('\\').slice(1), (octal) => Number.parseInt(octal, 8)))
  return path.slice(1, -1).replace(/(\\[0-7]{3})+|\\(["\\])/g, (run, _, plain) => plain ?? decode(run))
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
