import { type ReactNode, useMemo } from 'react'
import type { FileDiff } from '../../src-main/views/diffs.ts'
import { DiffCounts, DiffLines, type Marker } from '../kit/index.ts'
import { parseHunks } from '../kit/patch.ts'

export const totalOf = (diffs: FileDiff[]): { added: number; removed: number } => ({
  added: diffs.reduce((sum, { added }) => sum + added, 0),
  removed: diffs.reduce((sum, { removed }) => sum + removed, 0),
})

const kinds: Record<FileDiff['kind'], string> = {
  created: 'New file',
  changed: '',
  written: 'The whole file, as written',
  deleted: 'Deleted',
}

interface Props {
  /** Whether each diff is headed by its path. */
  named: boolean
  atFirst: number
  mark?: Marker
}

/** What one call did to each of its files. */
export function FileDiffs({ diffs, atFirst, ...rest }: Props & { diffs: FileDiff[] }): ReactNode {
  // A patch of many files shares out a few times the room of one.
  const share = Math.min(atFirst, Math.floor((3 * atFirst) / diffs.length))
  return diffs.map((diff) => <OneFile key={diff.path} diff={diff} atFirst={share < 4 ? 0 : share} {...rest} />)
}

function OneFile({ diff, named, atFirst, mark }: Props & { diff: FileDiff }): ReactNode {
  const { path, kind, movedTo, hunks } = diff
  // The first hunk needs nothing to set it apart.
  const lines = useMemo(() => (hunks ? parseHunks(hunks).slice(1) : []), [hunks])
  const note = movedTo ? `Moved from ${path}` : kinds[kind]
  return (
    <div>
      {(named || note) && (
        <div className="diff-head inline">
          {named && <code className="truncate">{movedTo ?? path}</code>}
          <small className="grow truncate">{note}</small>
          {named && <DiffCounts {...diff} />}
        </div>
      )}
      <DiffLines path={movedTo ?? path} lines={lines} atFirst={kind === 'deleted' ? 0 : atFirst} mark={mark} />
    </div>
  )
}
