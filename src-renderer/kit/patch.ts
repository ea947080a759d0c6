import type { Span } from './grammars.ts'

export interface PatchLine {
  kind: 'added' | 'removed' | 'kept' | 'note'
  text: string
  /** In the new file or, for a removed line, the old. Absent where the patch does not say. */
  number?: number
  /** The part that differs from the line which it replaces, or which replaces it. */
  changed?: [from: number, to: number]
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
  const lines = firstHunk < 0 ? [noteFor(header)] : parseHunks(all.slice(firstHunk).join('\n'))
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

/** The lines of a unified diff without its file's header. A hunk may lack line numbers. */
export function parseHunks(hunks: string): PatchLine[] {
  let next: { before: number; after: number } | undefined
  const lines = hunks.split('\n').map((line): PatchLine => {
    const text = line.slice(1)
    if (line.startsWith('+')) return { kind: 'added', text, number: next && next.after++ }
    if (line.startsWith('-')) return { kind: 'removed', text, number: next && next.before++ }
    if (line.startsWith(' ') || line === '') {
      if (next) next.before++
      return { kind: 'kept', text, number: next && next.after++ }
    }
    const [, before, after] = line.match(/^@@ -(\d+)\S* \+(\d+)/) ?? []
    if (line.startsWith('@@')) next = before ? { before: Number(before), after: Number(after) } : undefined
    return { kind: 'note', text: line }
  })
  // Where as many lines are added as were removed, each is taken to replace the one in its place.
  const initials = lines.map(({ kind }) => kind[0]).join('')
  for (const { 0: run, 1: removed = '', index } of initials.matchAll(/(r+)a*/g)) {
    const { length } = removed
    for (let at = index; run.length === 2 * length && at < index + length; at++)
      findChange(lines[at] as PatchLine, lines[at + length] as PatchLine)
  }
  return lines
}

/** Notes what lies between the words that two lines start and end with, unless they share little. */
function findChange(removed: PatchLine, added: PatchLine): void {
  const [old = [], now = []] = [removed, added].map(({ text }) => text.match(/[\p{L}\p{M}\p{N}_]+|./gsu) ?? [])
  const shared = Math.min(old.length, now.length)
  let [first, last] = [0, 0]
  while (first < shared && old[first] === now[first]) first++
  while (first + last < shared && old.at(-1 - last) === now.at(-1 - last)) last++
  const [start, end] = [old.slice(0, first).join(''), old.slice(old.length - last).join('')]
  if ((start + end).trim().length < 4) return
  for (const line of [removed, added]) line.changed = [start.length, line.text.length - end.length]
}

/** A line's spans before, in and after its changed part. */
export function splitAtChange(spans: Span[], changed: PatchLine['changed']): [Span[], Span[], Span[]] {
  if (!changed) return [spans, [], []]
  function between(from: number, to: number): Span[] {
    let at = 0
    return spans.flatMap(({ text, className }) => {
      const part = text.slice(Math.max(0, from - at), Math.max(0, to - at))
      at += text.length
      return part ? { text: part, className } : []
    })
  }
  return [between(0, changed[0]), between(...changed), between(changed[1], Number.POSITIVE_INFINITY)]
}
