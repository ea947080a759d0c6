import { EyeOff } from 'lucide-react'
import type { ReactNode } from 'react'
import type { WorkDiff } from '../../src-main/checkpoints/work/diff.ts'
import type { LeftOut } from '../../src-main/checkpoints/work/omitted.ts'
import { Diff, Disclosure, formatCount, Loaded, Row, Rows, Section, useQuery } from '../kit/index.ts'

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

/** What the successor will find in the folder. Nothing, where the folder is clean. */
export function ReviewWork({ session }: { session: string }): ReactNode {
  const query = useQuery('uncommitted', { session }, { live: false })
  const { data, error } = query
  const files = data ? data.files + data.omitted.length : 0
  if (!files && !error) return null
  return (
    <Section folded title="Uncommitted work" hint={error ? 'Could not be read' : formatCount(files, 'file')}>
      <Loaded query={query}>{(diff) => <UncommittedWork diff={diff} />}</Loaded>
    </Section>
  )
}
