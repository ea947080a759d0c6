import type { CallEvent } from '../../agents/events.ts'
import { briefPath, pathInCommand } from '../../record/paths.ts'
import { changedFiles, type SessionRecord } from '../../record/record.ts'
import { filesRead, filesWritten, parseSteps } from '../../record/shell.ts'
import { inLine, listPassage } from '../quoting.ts'
import type { Passage } from '../select.ts'
import { stateHeading } from './state.ts'

/** A line that declares a function, type or constant, in the common languages. Locals are indented, and do not count. */
const declaration = new RegExp(
  [
    String.raw`^[ \t]{0,4}(?:(?:export|default|pub(?:\(\w+\))?|public|private|protected|internal|static|abstract|final|async|override|data|sealed) )*(?:func(?: \([^)\n]*\))?|function\*?|fn|fun|def|class|interface|struct|enum|trait|type|module|record) +(?:self\.)?([A-Za-z_]\w+)`,
    String.raw`^(?:export |pub )?(?:const|let|var|static|val) +([A-Za-z_]\w+)`,
    String.raw`^[ \t]{1,4}(?:(?:public|private|protected|static|async) )+(?:[\w<>[\],.?]+ )?([A-Za-z_]\w+)\(`,
    String.raw`^(?: {2}|\t)([a-z]\w+)\([^)\n]*\)(?::[^\n]*)? \{$`,
    String.raw`^([A-Z][A-Z\d_]{3,}) ?[:=]`,
  ].join('|'),
  'gm',
)

const mostNames = 40

const declaredIn = (code: string): string[] =>
  [...code.replace(/^ *\d+[→\t]/gm, '').matchAll(declaration)].map((match) => match.slice(1).find(Boolean) ?? '')

/** The file whose text a call shows or writes, if it is just one, and that text. */
function codeOf(call: CallEvent, cwd: string): { files: string[]; code: string } {
  const { command, files, written, reads, subject, output = '', folder } = call
  if (command === undefined)
    return { files: files ?? (reads && subject ? [subject] : []), code: written ?? (reads ? output : '') }
  const steps = parseSteps(command)
  const [read, filled] = [
    steps.flatMap(filesRead),
    steps.filter(({ program }) => program === 'cat').flatMap(filesWritten),
  ]
  const named = [...new Set(filled.length > 0 ? filled : read)].map((file) => pathInCommand({ cwd, folder }, file))
  return { files: named, code: filled.length > 0 ? command : output }
}

/** The names that each file declares, as far as the last calls show. The names that the agent itself went on to use come first. */
function outlinesOf(calls: CallEvent[], cwd: string): Map<string, string[]> {
  const outlines = new Map<string, Set<string>>()
  const lastUsed = new Map<string, number>()
  for (const [index, call] of calls.entries()) {
    for (const word of (call.command ?? call.written ?? call.subject ?? '').match(/\w{3,}/g) ?? [])
      lastUsed.set(word, index + 1)
    const { files, code } = codeOf(call, cwd)
    if (files.length !== 1 || /\.(?:md|mdx|txt)$/.test(files[0] as string)) continue
    const file = briefPath(cwd, files[0] as string)
    outlines.set(file, new Set([...declaredIn(code), ...(outlines.get(file) ?? [])]))
  }
  const byUse = (a: string, b: string): number => (lastUsed.get(b) ?? 0) - (lastUsed.get(a) ?? 0)
  return new Map([...outlines].map(([file, names]) => [file, [...names].sort(byUse).slice(0, mostNames)]))
}

/** The files that it changed, and those that it only read, each with what it declares. */
export function filePassages(record: SessionRecord, calls: CallEvent[]): Passage[][] {
  const { cwd, filesRead: read } = record
  const files = changedFiles(record)
  const outlines = outlinesOf(calls, cwd)
  const list = (heading: string, some: string[]): Passage[] => {
    const headings = [stateHeading, `\n\n${heading}, latest first, with what they declare:`]
    return some.map((file) => listPassage(headings, () => `- ${inLine(file, 200)}`, ': ', outlines.get(file) ?? []))
  }
  return [
    list('Files that it changed', files),
    list(
      'Files that it only read',
      read.filter((file) => !files.includes(file)),
    ),
  ]
}
