// biome-ignore-all lint/suspicious/noArrayIndexKey: the lines of a diff never move

import { ChevronRight } from 'lucide-react'
import { memo, type ReactNode, useMemo, useState } from 'react'
import { drawSpans, type Marker, useColours } from './colour.tsx'
import { classes, formatCount } from './format.ts'
import { type PatchFile, type PatchLine, parsePatch, splitAtChange } from './patch.ts'

const linesAtOnce = 200
const openUpToLines = 60
const signs = { added: '+', removed: '−', kept: ' ', note: ' ' }

/** A patch as `git diff` writes it, file by file. A short one starts open. */
export function Diff({ patch }: { patch: string }): ReactNode {
  const files = useMemo(() => parsePatch(patch), [patch])
  const short = files.reduce((sum, file) => sum + file.lines.length, 0) <= openUpToLines
  return (
    <div className="rows diff">
      {files.map((file) => (
        <FileDiff key={file.path} file={file} startOpen={short} />
      ))}
    </div>
  )
}

function FileDiff({ file, startOpen }: { file: PatchFile; startOpen: boolean }): ReactNode {
  const [open, setOpen] = useState(startOpen)
  return (
    <details className="disclosure" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight />
        <span className="grow truncate mono">{file.path}</span>
        <DiffCounts {...file} />
      </summary>
      {open && <DiffLines path={file.path} lines={file.lines} />}
    </details>
  )
}

export function DiffCounts({ added, removed }: { added: number; removed: number }): ReactNode {
  if (added + removed === 0) return null
  return (
    <span className="diff-counts">
      {added > 0 && <span className="good">+{added}</span>}
      {removed > 0 && <span className="bad">−{removed}</span>}
    </span>
  )
}

interface LinesProps {
  /** Its extension chooses the colours. */
  path: string
  lines: PatchLine[]
  /** How many lines show before the person asks for more. */
  atFirst?: number
  mark?: Marker
}

/** The lines of one file's diff. */
export const DiffLines = memo(({ path, lines, atFirst = linesAtOnce, mark }: LinesProps): ReactNode => {
  const [more, setMore] = useState(0)
  // A button that hides three lines saves nothing.
  const shown = lines.length <= atFirst + more + 3 ? lines : lines.slice(0, atFirst + more)
  const hunks: PatchLine[][] = []
  for (const line of shown) {
    if (line.kind === 'note' || hunks.length === 0) hunks.push([])
    hunks.at(-1)?.push(line)
  }
  const hidden = lines.length - shown.length
  return (
    <div className={classes('diff-lines', lines.some(({ number }) => number !== undefined) && 'numbered')}>
      {hunks.map((hunk, index) => (
        <Hunk key={index} lines={hunk} language={path.split(/[./\\]/).at(-1) ?? ''} mark={mark} />
      ))}
      {hidden > 0 && (
        <button type="button" className="row more" onClick={() => setMore(more + linesAtOnce)}>
          {hidden > linesAtOnce
            ? `Show more of ${formatCount(hidden, 'line')}`
            : `Show ${hidden} ${shown.length > 0 ? 'more ' : ''}lines`}
        </button>
      )}
    </div>
  )
})

function Hunk({ lines, language, mark }: { lines: PatchLine[]; language: string; mark?: Marker }): ReactNode {
  // Each side is coloured as code of its own, so that a removed quote does not open a string in the added lines.
  const side = (changed: PatchLine['kind']): string[] =>
    lines.flatMap(({ kind, text }) => (kind === 'kept' || kind === changed ? text : []))
  const before = useColours(lines.some(({ kind }) => kind === 'removed') ? side('removed').join('\n') : '', language)
  const after = useColours(side('added').join('\n'), language)
  let [oldLine, newLine] = [0, 0]
  return lines.map(({ kind, text, number, changed }, index) => {
    const old = kind === 'kept' || kind === 'removed' ? before?.[oldLine++] : undefined
    const coloured = kind === 'kept' || kind === 'added' ? after?.[newLine++] : old
    const marked = mark?.(text) ?? text
    const [start, middle, end] = splitAtChange(coloured ?? [{ text, className: '' }], changed)
    return (
      <div key={index} className={`diff-line ${kind}`}>
        <span>{number}</span>
        <span>{signs[kind]}</span>
        {marked === text ? (
          <span>
            {drawSpans(start)}
            {middle.length > 0 && <span className="changed">{drawSpans(middle)}</span>}
            {drawSpans(end)}
          </span>
        ) : (
          <span>{marked}</span>
        )}
      </div>
    )
  })
}
