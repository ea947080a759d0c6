import { FileDiff, Info, Laptop, MessageSquare, ShieldCheck, Users } from 'lucide-react'
import type { ReactNode } from 'react'
import type { InstallPreview as Preview } from '../../src-main/install/preview.ts'
import {
  agentName,
  Badge,
  bytes,
  Disclosure,
  Facts,
  formatCount,
  formatCounts,
  Notice,
  Prose,
  Row,
  Rows,
  Section,
  shortPath,
  Time,
  type Tone,
} from '../kit/index.ts'
import { withCode } from '../kit/ticks.tsx'
import { withShortPaths } from './result.tsx'

const shown = 200

const relations: Record<Preview['relation'], { label: string; tone: Tone }> = {
  new: { label: 'New', tone: 'good' },
  same: { label: 'Same', tone: 'neutral' },
  ahead: { label: 'Ahead', tone: 'good' },
  behind: { label: 'Behind', tone: 'neutral' },
  diverged: { label: 'Diverged', tone: 'warn' },
}

/** What costs most comes first. */
const actions = {
  delete: <Badge tone="bad">Delete</Badge>,
  replace: <Badge tone="warn">Replace</Badge>,
  create: <Badge tone="good">Create</Badge>,
  stage: <Badge>Index only</Badge>,
}

function Files({
  title,
  lines,
  open,
}: {
  title: string
  lines: [what: ReactNode, path: string][]
  open?: boolean
}): ReactNode {
  if (lines.length === 0) return null
  return (
    <Disclosure title={title} open={open}>
      {lines.slice(0, shown).map(([what, path]) => (
        <div key={path} className="inline detail">
          <span className="grow mono truncate" title={path}>
            {path}
          </span>
          {what}
        </div>
      ))}
      {lines.length > shown && <div className="detail">and {lines.length - shown} more</div>}
    </Disclosure>
  )
}

function Asked({ brief: { instructions, todos, filesChanged } }: Pick<Preview, 'brief'>): ReactNode {
  const open = todos.filter(({ status }) => status !== 'completed')
  const [first, ...later] = instructions.filter(({ kind }) => kind !== 'plan')
  if (!first) return null
  const hint = formatCounts({
    instruction: later.length + 1,
    'changed file': filesChanged.length,
    'open todo': open.length,
  })
  return (
    <Section title="What was asked" hint={hint}>
      <Rows>
        <Row title={<Prose>{first.text}</Prose>} />
        {later.length > 1 && (
          <Row
            title={
              <Disclosure title={`${later.length - 1} more`}>
                <div className="stack">
                  {later
                    .slice(0, -1)
                    .slice(-shown)
                    .map(({ ref, text }) => (
                      <Prose key={ref}>{text}</Prose>
                    ))}
                </div>
              </Disclosure>
            }
          />
        )}
        {later.slice(-1).map(({ ref, text }) => (
          <Row key={ref} title={<Prose>{text}</Prose>} />
        ))}
      </Rows>
    </Section>
  )
}

function Changes({ preview }: { preview: Preview }): ReactNode {
  const { relation, changes, leftOut, work, holdings, dropped } = preview
  const memory = changes.filter(({ role }) => role === 'memory').length
  const order = Object.keys(actions)
  const steps = (work?.steps ?? []).toSorted((a, b) => order.indexOf(a.action) - order.indexOf(b.action))
  return (
    <Section title="What would change">
      <Rows>
        <Row
          icon={MessageSquare}
          title={preview.summary}
          detail={
            <>
              <Files
                title={formatCount(changes.length, 'file') + (memory > 0 ? `, ${memory} in the project's memory` : '')}
                lines={changes.map(({ action, file }) => [action, shortPath(file)])}
              />
              <Files title={`${leftOut.length} not installed`} lines={leftOut.map((path) => ['', path])} />
            </>
          }
        >
          <Badge tone={relations[relation].tone}>{relations[relation].label}</Badge>
        </Row>
        {work && (
          <Row
            icon={FileDiff}
            tone={work.plan.blocked || work.plan.worktree ? 'warn' : 'neutral'}
            title={withCode(withShortPaths(work.summary))}
            detail={
              <>
                <Files
                  title={formatCount(steps.length, 'file')}
                  open={steps.length <= 6 || steps[0]?.action === 'delete'}
                  lines={steps.map(({ action, path }) => [actions[action], path])}
                />
                <Files
                  title={`${work.leftOut.length} left out`}
                  open={work.leftOut.length <= 6}
                  lines={work.leftOut.map(({ why, path }) => [why, path])}
                />
              </>
            }
          />
        )}
        {work?.notes.map((note) => (
          <Row key={note} icon={Info} title={withShortPaths(note)} />
        ))}
        {preview.fences && <Row icon={Laptop} title={`Taking it fences the copy on ${preview.fences}.`} />}
        {holdings && (
          <Row
            icon={Users}
            title={`${holdings.instance} ${preview.resumes ? 'goes on here' : 'arrives as a relief for you to approve'}.`}
            detail={[
              formatCounts({ note: holdings.notes, message: holdings.messages, claim: holdings.claims.length }),
              holdings.claims.join(', '),
            ]
              .filter(Boolean)
              .join(': ')}
          />
        )}
        {dropped && <Row icon={ShieldCheck} title={dropped} />}
      </Rows>
    </Section>
  )
}

/** What an install would do. `children` are the controls that change it. */
export function InstallPreviewView({ preview, children }: { preview: Preview; children?: ReactNode }): ReactNode {
  const { refusal, brief } = preview
  return (
    <>
      {refusal && refusal.code !== 'no-folder' && <Notice tone="bad">{refusal.message}</Notice>}
      {preview.warnings.map((warning) => (
        <Notice key={warning} tone="warn">
          {withShortPaths(warning)}
        </Notice>
      ))}
      <Facts
        facts={{
          From: (
            <>
              {preview.from}, <Time at={preview.takenAt} />
            </>
          ),
          Session: [agentName(preview.agent), brief.branch, bytes(preview.bytes)].filter(Boolean).join(' · '),
          'Worked in': shortPath(preview.fromCwd),
        }}
      />
      {children}
      {!refusal && <Changes preview={preview} />}
      <Asked brief={brief} />
    </>
  )
}
