import { type ReactNode, useCallback, useEffect, useState } from 'react'
import { create } from 'zustand'
import type { ReviewView } from '../../src-main/relief/review-view.ts'
import type { SuccessorChoice } from '../../src-main/team/relief-types.ts'
import { Unsaved } from '../handoff/sections.tsx'
import { Code, Disclosure, Failure, Loading, Notice, useLatest } from '../kit/index.ts'
import { type SeenReviews, type Source, useReview, useSeen } from './approval.ts'
import { Warnings } from './sheet.tsx'
import { handoverText } from './successor.tsx'

/** It is kept here, so that a look at another screen does not tick them again. */
const useUnticked = create<Record<string, boolean>>(() => ({}))

interface Together {
  /** Those that are ticked. */
  ids: string[]
  seen: SeenReviews
  /** The warnings that they all have. */
  shared: string[]
  /** Those, and how many have others. */
  warnings: ReactNode
  onWarnings(id: string, warnings: ReviewView['warnings'] | undefined): void
}

/** For reliefs that are approved together. Each is shown as a `Member`. */
export function useTogether(source: Source, members: { id: string }[]): Together {
  const unticked = useUnticked()
  const [warningsOf, setWarningsOf] = useState<Record<string, ReviewView['warnings'] | undefined>>({})
  const ids = members.map(({ id }) => id).filter((id) => !unticked[id])
  const lists = ids.map((id) => warningsOf[id]?.filter(({ remark }) => !remark) ?? [])
  const shared = (lists[0] ?? []).filter(({ plain }) => lists.every((list) => list.some((one) => one.plain === plain)))
  const others = lists.filter((list) => list.length > shared.length).length
  return {
    ids,
    seen: useSeen(source),
    shared: shared.map(({ plain }) => plain),
    warnings: (
      <>
        <Warnings warnings={shared} />
        {others > 0 && (
          <Notice tone="warn">
            {others === 1 ? 'One has a warning in its row.' : `${others} of them have warnings in their rows.`} Look
            before you go on.
          </Notice>
        )}
      </>
    ),
    onWarnings: useCallback((id, warnings) => setWarningsOf((others) => ({ ...others, [id]: warnings })), []),
  }
}

interface Props {
  id: string
  title: string
  choice: SuccessorChoice
  together: Together
  /** At the end of its first line. */
  children?: ReactNode
}

export function Member({ id, title, choice, together: { ids, seen, shared, onWarnings }, children }: Props): ReactNode {
  const query = useReview(seen, id, choice)
  const { review, moves, packet } = useLatest(query.data) ?? {}
  const ticked = ids.includes(id)
  useEffect(() => onWarnings(id, review?.warnings), [id, review?.warnings, onWarnings])
  return (
    <section className="member" aria-label={title}>
      <div className="inline">
        <label className="check grow">
          <input type="checkbox" checked={ticked} onChange={() => useUnticked.setState({ [id]: ticked })} />
          <strong className="truncate">{title}</strong>
        </label>
        {children}
      </div>
      {query.error ? <Failure error={query.error} /> : !review && <Loading />}
      {ticked && !query.error && review && moves && (
        <div className="stack close">
          <p className="muted">To {handoverText(review, moves)}</p>
          <Warnings warnings={review.warnings.filter(({ plain }) => !shared.includes(plain))} />
          <Unsaved handoff={review.handoff} />
          <Disclosure title={<small>{review.settingsText || 'Details'}</small>}>
            <div className="stack close">
              {moves.claims.length > 0 && <code>{moves.claims.join(', ')}</code>}
              {packet && <Code label={`The packet of ${title}`}>{packet}</Code>}
            </div>
          </Disclosure>
        </div>
      )}
    </section>
  )
}
