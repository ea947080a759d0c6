import { useEffect, useState } from 'react'
import type { ReliefView, ReviewView } from '../../src-main/relief/review-view.ts'
import type { Shown, SuccessorChoice } from '../../src-main/team/relief-types.ts'
import { commitBeforeApproval, followOwnEdits } from '../handoff/edits.tsx'
import { CallError, call, type Query, useQuery } from '../kit/index.ts'
import { readOwnChoice } from './choices.ts'

/** The operation that gives a review. */
export type Source = 'relief show' | 'relief preview-hand-back'

interface Seen {
  review: ReviewView
  /** The stamp of its handoff, with what the person has changed in it since. */
  handoffStamp(): string
  choice: SuccessorChoice
  successor: string
}

/**
 * What the person has seen of each review. A review updates by itself, perhaps out of sight, so an approval covers what
 * it opened with and what the person changed in it since. If anything else differs, the core refuses and says how.
 */
export class SeenReviews {
  readonly source: Source
  readonly #seen = new Map<string, Seen>()

  constructor(source: Source) {
    this.source = source
  }

  input(id: string, choice: SuccessorChoice): { id: string } & SuccessorChoice & { remember?: false } {
    return this.source === 'relief show' ? { id, ...choice, remember: false } : { id, continue: choice.continue }
  }

  /** Only the first call counts, and later ones only for a changed successor. */
  note(id: string, choice: SuccessorChoice, review: ReviewView): void {
    const earlier = this.#seen.get(id)
    if (earlier?.choice === choice) return
    const opened = earlier ?? { review, handoffStamp: followOwnEdits(review.handoff) }
    this.#seen.set(id, { ...opened, choice, successor: review.shown.successor })
  }

  /** Call it after a refusal has shown the person what changed. The next drawing then counts as seen. */
  forget(id: string): void {
    this.#seen.delete(id)
  }

  /** What approving these with this choice covers, by id. Undefined if the person would rather go on editing. */
  async covering(ids: string[], choice: SuccessorChoice): Promise<Record<string, Shown> | undefined> {
    const all: Record<string, Shown> = {}
    for (const id of ids) {
      const seen = this.#seen.get(id)
      if (!seen) throw new Error('A review has not loaded. Wait for it, or untick it.')
      if (!(await commitBeforeApproval(seen.review.handoff))) return undefined
      const chosen = seen.choice === choice ? seen : (await call(this.source, this.input(id, choice))).review?.shown
      all[id] = { ...seen.review.shown, handoff: seen.handoffStamp(), successor: (chosen ?? seen).successor }
    }
    return all
  }
}

export const useSeen = (source: Source): SeenReviews => useState(() => new SeenReviews(source))[0]

/** A review, which counts as seen once it is on screen. */
export function useReview(seen: SeenReviews, id: string, choice: SuccessorChoice | undefined): Query<ReliefView> {
  const query = useQuery(seen.source, choice ? seen.input(id, choice) : null)
  useEffect(() => {
    if (choice && !query.error && query.data?.review) seen.note(id, choice, query.data.review)
  })
  return query
}

interface Approval {
  query: Query<ReliefView>
  /** Why the last approval was refused: what had changed. */
  changed: string | undefined
  approve(send: (choice: SuccessorChoice, shown: Shown) => Promise<unknown>): Promise<void>
}

/** The review of one request, and its approval. */
export function useApproval(id: string, choice: SuccessorChoice | undefined): Approval {
  const seen = useSeen('relief show')
  const [refusal, setRefusal] = useState<CallError>()
  return {
    query: useReview(seen, id, choice),
    changed: refusal?.message,
    async approve(send) {
      const chosen = readOwnChoice(id) ?? choice ?? {}
      const shown = (await seen.covering([id], chosen))?.[id]
      if (!shown) return
      setRefusal(undefined)
      await send(chosen, shown).catch((error) => {
        if (!(error instanceof CallError && error.code === 'changed')) throw error
        seen.forget(id)
        setRefusal(error)
      })
    },
  }
}
