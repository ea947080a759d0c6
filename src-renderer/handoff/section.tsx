import {
  ArrowRight,
  Check,
  CircleDashed,
  CircleDotDashed,
  CircleHelp,
  Copy,
  Dot,
  FolderOutput,
  Lightbulb,
  OctagonX,
  Pencil,
  Split,
} from 'lucide-react'
import type { ReactNode } from 'react'
import type { CheckedStatement } from '../../src-main/handoff/check/evidence.ts'
import type { Finding } from '../../src-main/handoff/check/findings.ts'
import type { Handoff } from '../../src-main/handoff/handoff.ts'
import {
  Badge,
  Button,
  Disclosure,
  dateTime,
  Facts,
  formatCount,
  Menu,
  Notice,
  openDialog,
  Prose,
  Row,
  Rows,
  Section,
  withCode,
} from '../kit/index.ts'
import { Editor } from './editor.tsx'
import { copyBlock, ExportDialog } from './export.tsx'
import { Evidence, isJudged, VerdictBadge } from './proof.tsx'
import { statusLabels } from './statements.tsx'
import { type HandoffProps, whoseOf } from './whose.ts'

const statusIcons = {
  done: Check,
  in_progress: CircleDotDashed,
  not_started: CircleDashed,
  blocked: OctagonX,
  unknown: CircleHelp,
}

const personalPaths = ({ findings, author }: Handoff): Finding[] =>
  findings.filter(({ code }) => code === 'personal-path' && author !== 'record')
const isIn = ({ at }: Finding, statement: CheckedStatement): boolean => at.startsWith(`${statement.at}.`)

/** A claim that Baton drafted itself, and cannot verify, tells the person nothing. */
const telling = ({ statements, drafted }: Handoff): CheckedStatement[] =>
  statements.filter((one) => !(isJudged(one) && one.verdict === 'unverified' && drafted.includes(one.text)))

function StatementRow({ handoff, statement }: { handoff: Handoff; statement: CheckedStatement }): ReactNode {
  const { at, text, status, guess } = statement
  const fact = at.startsWith('facts')
  const judged = isJudged(statement)
  return (
    <Row
      icon={fact ? Lightbulb : status ? statusIcons[status] : Dot}
      tone={status === 'blocked' ? 'bad' : 'neutral'}
      title={withCode(text)}
      detail={judged && <Evidence whose={whoseOf(handoff)} statement={statement} />}
    >
      {fact ? 'Key fact' : status && status !== 'done' && statusLabels[status]}
      {personalPaths(handoff).some((one) => isIn(one, statement)) && <Badge tone="warn">Holds a personal path</Badge>}
      {guess && <Badge tone="warn">Guess</Badge>}
      {judged && <VerdictBadge {...statement} />}
    </Row>
  )
}

function ActionRow({ handoff, at }: { handoff: Handoff; at: 'next' | 'alternative' }): ReactNode {
  const action = handoff.document[at]
  if (!action && (at === 'alternative' || handoff.document.disposition === 'complete')) return null
  const { text = 'The record does not say what comes next.', approach, check } = action ?? {}
  const checked = telling(handoff).find((one) => one.at === at)
  const detail = (approach || check || checked) && (
    <>
      {approach && <div>Safe approach: {withCode(approach)}</div>}
      {check && <div>Proof of success: {withCode(check)}</div>}
      {checked && <Evidence whose={whoseOf(handoff)} statement={checked} />}
    </>
  )
  return (
    <Row icon={at === 'next' ? ArrowRight : Split} tone="accent" title={withCode(text)} detail={detail}>
      {at === 'next' ? 'Next action' : 'Second candidate'}
      {checked && <VerdictBadge {...checked} />}
    </Row>
  )
}

function Details({ handoff }: { handoff: Handoff }): ReactNode {
  const { document, earlier, lineage, suggestedName, suggestedModel } = handoff
  const lines = (texts: string[], mono = false) => texts.length > 0 && <Prose mono={mono}>{texts.join('\n')}</Prose>
  return (
    <Facts
      facts={{
        Disposition: document.disposition,
        'This session’s goal': document.goal && <Prose>{document.goal}</Prose>,
        'Rejected or put off': lines(document.rejected.map(({ text, why }) => (why ? `${text} Why: ${why}` : text))),
        'How to verify': lines(document.verify, true),
        'Its dirty paths': lines(document.ownPaths, true),
        'Not to be staged': lines(document.doNotStage, true),
        'Unsent drafts': lines(document.drafts, true),
        'Known omissions': lines(document.omissions),
        'Stop when': document.stopWhen,
        'Last written handoff':
          earlier && `By ${earlier.from}. Its next action: ${earlier.document.next?.text ?? 'none'}`,
        Lineage: lineage,
        'Suggested name': suggestedName,
        'Suggested model': suggestedModel,
      }}
    />
  )
}

/** What is wrong with it, or else what comes next. */
function inShort({ statements, document: { next, disposition } }: Handoff): ReactNode {
  const contradicted = statements.filter(({ verdict }) => verdict === 'contradicted').length
  if (contradicted > 0) return <span className="bad">{formatCount(contradicted, 'statement')} contradicted</span>
  if (disposition !== 'continuable') return `The work is ${disposition}`
  return next ? `Next: ${next.text}` : 'No next action is known'
}

function sourceOf({ author, revision, date, branch, head }: Handoff): string {
  const by =
    author === 'record'
      ? 'Drafted from the record'
      : `Revision ${revision}, by ${author === 'agent' ? 'the agent' : 'you'}`
  return [by, date !== null && dateTime(date), branch, head?.slice(0, 7)].filter(Boolean).join(' · ')
}

export function HandoffSection({ handoff, editable, folded }: HandoffProps): ReactNode {
  const whose = whoseOf(handoff)
  const exports = [
    { label: 'Copy as one block', icon: Copy, run: () => copyBlock(whose) },
    {
      label: 'Write into the project…',
      icon: FolderOutput,
      run: () => openDialog(() => <ExportDialog whose={whose} />),
    },
  ]
  const actions = (
    <>
      {editable && (
        <Button icon={Pencil} aria-label="Edit handoff" onClick={() => openDialog(() => <Editor handoff={handoff} />)}>
          Edit
        </Button>
      )}
      <Menu label="Export handoff" actions={exports}>
        <Button icon={FolderOutput} aria-label="Export handoff">
          Export
        </Button>
      </Menu>
    </>
  )
  const rows = telling(handoff).filter(({ at }) => /^(state|facts)/.test(at))
  const elsewhere = personalPaths(handoff).filter((finding) => !rows.some((row) => isIn(finding, row)))
  return (
    <Section folded={folded} title="Handoff" hint={folded ? inShort(handoff) : sourceOf(handoff)} actions={actions}>
      {folded && <small>{sourceOf(handoff)}</small>}
      {[...handoff.warnings, ...elsewhere.map(({ message }) => message)].map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      <Rows>
        {rows.map((statement) => (
          <StatementRow key={statement.at} handoff={handoff} statement={statement} />
        ))}
        <ActionRow handoff={handoff} at="next" />
        <ActionRow handoff={handoff} at="alternative" />
      </Rows>
      <Disclosure title="The rest of the handoff">
        <Details handoff={handoff} />
      </Disclosure>
    </Section>
  )
}
