import { structuredPatch } from 'diff'
import type { Edit } from '../agents/events.ts'
import { briefPath } from '../record/paths.ts'
import { redact } from '../system/secrets/redact.ts'
import { clip, count } from '../system/text.ts'

/** What one call did to one file, redacted. */
export interface FileDiff extends Pick<Edit, 'path' | 'kind' | 'movedTo'> {
  /** A unified diff without its header. A hunk starts with `@@`, and has line numbers only where they are known. */
  hunks: string
  added: number
  removed: number
}

/** A diff is cut to these sizes. The call's input has all of it. */
const [mostLines, longestLine] = [3000, 2000]
/** Finding the shortest diff takes quadratic time, so a text that changed in more lines counts as replaced whole. */
const maxEditLength = 1000

const linesOf = (text: string): string[] => (text === '' ? [] : text.replace(/\n$/, '').split('\n'))

function diffLines(before: string, after: string): string[] {
  const [old, now] = [linesOf(redact(before)), linesOf(redact(after))]
  const whole = (lines: string[]): string => lines.map((line) => `${line}\n`).join('')
  const patch = structuredPatch('', '', whole(old), whole(now), '', '', { context: 3, maxEditLength })
  if (!patch) return [...old.map((line) => `-${line}`), ...now.map((line) => `+${line}`)]
  if (patch.hunks.length > 0) return patch.hunks.flatMap(({ lines }) => ['@@', ...lines])
  // Only a secret changed, or the last line break.
  return now.map((line) => ` ${line}`)
}

/** A secret of several lines is not recognised with a sign before each, so a hunk that has one is made anew. */
function redactedHunk(hunk: string): string[] {
  const lines = linesOf(hunk)
  const side = (other: string): string =>
    lines.flatMap((line) => (line[0] === other || /^[@\\]/.test(line) ? [] : line.slice(1))).join('\n')
  const [before, after] = [side('+'), side('-')]
  const isClean = redact(before) === before && redact(after) === after
  return isClean ? linesOf(redact(hunk)) : diffLines(before, after)
}

function linesOfEdit({ kind, before = '', after = '', hunks }: Edit): string[] {
  const lines = hunks === undefined ? diffLines(before, after) : hunks.split(/^(?=@@)/m).flatMap(redactedHunk)
  if (lines[0]?.startsWith('@@ -') || lines.length === 0) return lines
  const body = lines[0] === '@@' ? lines.slice(1) : lines
  // A whole file starts at line 1, unless redaction has taken lines out.
  const isWhole = kind !== 'changed' && body.length === linesOf(hunks ?? (after || before)).length
  if (!isWhole) return ['@@', ...body].slice(body[0]?.startsWith('@@') ? 1 : 0)
  return [kind === 'deleted' ? `@@ -1,${body.length} +0,0 @@` : `@@ -0,0 +1,${body.length} @@`, ...body]
}

/** One diff for each file that a call's edits name. Paths inside `cwd` are relative. */
export function diffsOf(edits: Edit[], cwd: string): FileDiff[] {
  const shownPath = (path: string): string => redact(briefPath(cwd, path))
  return [...Map.groupBy(edits, ({ path }) => path).values()].map((ofFile) => {
    const [{ path, kind, movedTo }] = ofFile as [Edit]
    const lines = ofFile.flatMap(linesOfEdit)
    const shown = lines.slice(0, mostLines).map((line) => clip(line.replace(/\r$/, ''), longestLine))
    if (lines.length > mostLines) shown.push(`\\ ${count(lines.length - mostLines, 'more line')}, in the call's input`)
    return {
      path: shownPath(path),
      kind,
      movedTo: movedTo ? shownPath(movedTo) : undefined,
      hunks: shown.join('\n'),
      added: lines.filter((line) => line.startsWith('+')).length,
      removed: lines.filter((line) => line.startsWith('-')).length,
    }
  })
}

/** Those of a call's diffs that are of one file. Its path may be spelt otherwise in the call, as after a folder moved. */
export function diffsOfFile(diffs: FileDiff[], file: string): FileDiff[] {
  const sameBy = (spell: (path: string) => string | undefined): FileDiff[] =>
    diffs.filter(({ path, movedTo = path }) => [spell(path), spell(movedTo)].includes(spell(file)))
  const exact = sameBy(String)
  return exact.length > 0 ? exact : sameBy((path) => path.split(/[\\/]/).at(-1))
}
