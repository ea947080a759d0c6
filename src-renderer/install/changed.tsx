import type { ReactNode } from 'react'
import type { InstallPreview as Preview } from '../../src-main/install/preview.ts'
import { Checkbox, Notice } from '../kit/index.ts'
import { withShortPaths } from './result.tsx'

const mostShown = 5

const verbs = { delete: 'delete', replace: 'replace', create: 'create', stage: 'change the index of' }

/** How a plan differs from the one that the person saw, with deletions first. */
function listDifferences(before: Preview, now: Preview): string[] {
  const sentencesOf = ({ summary, work }: Preview): string[] => [summary, ...(work ? [work.summary] : [])]
  const stepsOf = ({ work }: Preview): string[] =>
    Object.entries(verbs).flatMap(([name, verb]) =>
      (work?.steps ?? []).flatMap(({ action, path }) => (action === name ? `${verb} ${path}` : [])),
    )
  const onlyIn = (a: Preview, b: Preview, of: typeof stepsOf): string[] => [
    ...new Set(of(a)).difference(new Set(of(b))),
  ]
  const stamps = new Map(before.work?.steps.map(({ path, stamp }) => [path, stamp]))
  const edited = (now.work?.steps ?? []).filter(
    ({ path, stamp }) => stamp && stamps.get(path) && stamps.get(path) !== stamp,
  )
  return [
    ...onlyIn(now, before, sentencesOf).map(withShortPaths),
    ...onlyIn(now, before, stepsOf).map((step) => `It would now ${step}`),
    ...edited.map(({ action, path }) => `It would still ${verbs[action]} ${path}, which has been edited since`),
    ...onlyIn(before, now, stepsOf).map((step) => `It would no longer ${step}`),
  ]
}

interface ChangedPlanProps {
  before: Preview
  /** Undefined until the new plan is known. */
  now: Preview | undefined
  accepted: boolean
  accept(on: boolean): void
}

/** Says what changed in a plan that was refused. Accepting takes a control of its own, which no double click reaches. */
export function ChangedPlan({ before, now, accepted, accept }: ChangedPlanProps): ReactNode {
  const all = now ? listDifferences(before, now) : []
  const more = all.length > mostShown ? [`and ${all.length - mostShown} more, listed above`] : []
  const lines = now && all.length === 0 ? ['Files or commits that it rests on have changed.'] : all.slice(0, mostShown)
  return (
    <div className="stack" role="alert">
      <Notice tone="warn" title="Nothing was changed, because the plan is no longer the one that you saw">
        {[...lines, ...more].map((line) => (
          <div key={line}>{line}</div>
        ))}
      </Notice>
      {now && (
        <div className="inline">
          <Checkbox label="Go ahead with the new plan" checked={accepted} onChange={accept} />
        </div>
      )}
    </div>
  )
}
