import type { ReactNode } from 'react'
import type { ReliefView } from '../../src-main/relief/review-view.ts'
import { Code, Disclosure, Failure, formatCounts, Loading, type Query, useLatest } from '../kit/index.ts'
import { Warnings } from './parts.tsx'
import { successorLabel } from './successor.tsx'

interface Props {
  title: string
  query: Query<ReliefView>
  included: boolean
  onInclude(included: boolean): void
  /** At the end of its first line. */
  children?: ReactNode
}

/** The review of one relief among several that are approved together. */
export function Member({ title, query, included, onInclude, children }: Props): ReactNode {
  const view = useLatest(query.data)
  const { review, moves, packet } = view ?? {}
  const held =
    moves && formatCounts({ note: moves.notes.length, message: moves.messages.length, claim: moves.claims.length })
  const said = review?.brief.instructions.at(-1)?.text
  return (
    <section className="member" aria-label={title}>
      <div className="inline">
        <label className="check grow">
          <input type="checkbox" checked={included} onChange={({ target }) => onInclude(target.checked)} />
          <strong className="truncate">{title}</strong>
        </label>
        {children}
      </div>
      {query.error ? <Failure error={query.error} /> : !view && <Loading />}
      {included && !query.error && view && review && moves && (
        <div className="stack close">
          <div className="muted">
            <div>
              {view.predecessor} → {review.successor.id} · {successorLabel(review)}
            </div>
            {review.settingsText && <div>{review.settingsText}</div>}
            <div>
              {held && `Moves ${held}`}
              {moves.claims.length > 0 && (
                <>
                  : <code>{moves.claims.join(', ')}</code>
                </>
              )}
            </div>
            {said && <div className="truncate">You last said: {said}</div>}
          </div>
          <Warnings review={review} />
          {packet && (
            <Disclosure title="Packet">
              <Code label={`The packet of ${view.predecessor}`}>{packet}</Code>
            </Disclosure>
          )}
        </div>
      )}
    </section>
  )
}
