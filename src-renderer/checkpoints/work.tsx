import { EyeOff } from 'lucide-react'
import type { ReactNode } from 'react'
import type { WorkDiff } from '../../src-main/checkpoints/work/diff.ts'
import type { LeftOut } from '../../src-main/checkpoints/work/omitted.ts'
import { Diff, Disclosure, formatCount, Loaded, type ReviewProps, Row, Rows, Section, useQuery } from '../kit/index.ts'

export function LeftOutList({ title, paths }: { title: string; paths: LeftOut[] }): ReactNode {
  if (paths.length === 0) return null
  return (
    <Disclosure title={`${title} (${paths.length})`} open={paths.length <= 5}>
      <Rows limit={12}>
        {paths.map(({ path, why }) => (
          <Row key={path} icon={EyeOff} title={<span className="mono">{path}</span>}>
            <span className="muted">{why}</span>
          </Row>
        ))}
      </Rows>
    </Disclosure>
  )
}

export function UncommittedWork({ diff }: { diff: WorkDiff }): ReactNode {
  return (
    <div className="stack">
      {diff.files === 0 && <p className="muted">No file differs from the last commit.</p>}
      {diff.patch && <Diff patch={diff.patch} />}
      <LeftOutList title="Changed, but not shown here" paths={diff.notShown.map((path) => ({ path, why: '' }))} />
      <LeftOutList title="Left out" paths={diff.omitted} />
    </div>
  )
}

/** What the successor will find in the folder. After the decision, the folder no longer shows that. */
export function ReviewWork({ session, open }: ReviewProps): ReactNode {
  const query = useQuery('uncommitted', open ? { session } : null, { live: false })
  if (!open) return null
  return (
    <Section title="Uncommitted work" hint={query.data?.files ? formatCount(query.data.files, 'file') : undefined}>
      <Loaded query={query}>{(diff) => <UncommittedWork diff={diff} />}</Loaded>
    </Section>
  )
}
