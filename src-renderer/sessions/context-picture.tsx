import type { ReactNode } from 'react'
import type { ContextPoint } from '../../src-main/catalog/session.ts'
import { formatCount, tokens } from '../kit/index.ts'

interface Props {
  points: ContextPoint[]
  /** Where the agent compacts, if that is known. */
  limit: number | null
  onOpen(ref: string): void
}

/** Context use from the first reply to the last. Each compaction is a mark that opens the transcript there. */
export function ContextPicture({ points, limit, onOpen }: Props): ReactNode {
  const peak = Math.max(1, ...points.map((point) => point.contextTokens ?? 0))
  const top = Math.max(peak, limit ?? 0)
  // Along the transcript, not the clock: a night's pause would flatten the day's work.
  const placeOf = (index: number): number => Number(points.at(index)?.ref) - Number(points[0]?.ref)
  const xOf = (index: number): number => (100 * placeOf(index)) / Math.max(1, placeOf(-1))
  // Draw a compaction as a vertical drop, not as a slope from the point before.
  const drawnAt = (index: number): number => xOf(points[index + 1]?.compaction ? index + 1 : index)
  const line = points
    .flatMap(({ contextTokens }, index) =>
      contextTokens === null ? [] : `${drawnAt(index)},${100 - (100 * contextTokens) / top}`,
    )
    .join(' ')
  const compactions = points.flatMap((point, index) => (point.compaction ? { ref: point.ref, x: xOf(index) } : []))
  return (
    <div className="context-picture">
      <small>{limit === top ? `Compacts near ${tokens(top)}` : `Peak ${tokens(top)}`}</small>
      <div className="plot">
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" role="img">
          <title>{`Context use peaked at ${tokens(peak)} tokens, with ${formatCount(compactions.length, 'compaction')}`}</title>
          <polygon points={`0,100 ${line} 100,100`} />
          <polyline points={line} />
        </svg>
        {compactions.map(({ ref, x }, index) => (
          <button
            key={ref}
            type="button"
            style={{ left: `${x}%` }}
            aria-label={`Compaction ${index + 1}`}
            title={`Compaction ${index + 1}: open it in the transcript`}
            onClick={() => onOpen(ref)}
          />
        ))}
      </div>
    </div>
  )
}
