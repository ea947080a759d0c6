import { ChevronRight } from 'lucide-react'
import { type ReactNode, useMemo, useState } from 'react'
import { Button } from './button.tsx'
import { formatCount } from './format.ts'
import { type PatchFile, parsePatch } from './patch.ts'

const linesAtOnce = 400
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
  const [shown, setShown] = useState(linesAtOnce)
  return (
    <details className="disclosure" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight />
        <span className="grow truncate mono">{file.path}</span>
        <span className="good">+{file.added}</span>
        <span className="bad">−{file.removed}</span>
      </summary>
      {open &&
        file.lines.slice(0, shown).map(({ kind, text, number }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: lines never move
          <div key={index} className={`diff-line ${kind}`}>
            <span>{number}</span>
            <span>{signs[kind]}</span>
            <span>{text}</span>
          </div>
        ))}
      {open && file.lines.length > shown && (
        <Button variant="quiet" onClick={() => setShown(shown + linesAtOnce)}>
          Show more of {formatCount(file.lines.length - shown, 'line')}
        </Button>
      )}
    </details>
  )
}
