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
  type LucideIcon,
  OctagonX,
  Pencil,
  Split,
} from 'lucide-react'
import type { ReactNode } from 'react'
import type { CheckedStatement } from '../../src-main/handoff/check/evidence.ts'
import type { NextAction } from '../../src-main/handoff/document.ts'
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
import { Evidence, isJudged, sentence, VerdictBadge } from './proof.tsx'
import { statusLabels } from './statements.tsx'
import { type HandoffProps, type Whose, whoseOf } from './whose.ts'

const statusIcons = {
  done: Check,
  in_progress: CircleDotDashed,
  not_started: CircleDashed,
  blocked: OctagonX,
  unknown: CircleHelp,
}

function StatementRow({
  whose,
  statement,
  warning,
}: {
  whose: Whose
  statement: CheckedStatement
  warning?: string
}): ReactNode {
  const { at, text, status, guess } = statement
  const fact = at.startsWith('facts')
  const judged = isJudged(statement)
  return (
    <Row
      icon={fact ? Lightbulb : status ? statusIcons[status] : Dot}
      tone={status === 'blocked' ? 'bad' : 'neutral'}
      title={withCode(text)}
      detail={judged && <Evidence whose={whose} statement={statement} />}
    >
      {fact ? 'Key fact' : status && status !== 'done' && statusLabels[status]}
      {warning && <Badge tone="warn">{warning}</Badge>}
      {guess && <Badge tone="warn">Guess</Badge>}
      {judged && <VerdictBadge {...statement} />}
    </Row>
  )
}

interface ActionProps {
  whose: Whose
  label: string
  icon: LucideIcon
  action: NextAction
  checked: CheckedStatement | undefined
}

function ActionRow({ whose, label, icon, action: { text, approach, check }, checked }: ActionProps): ReactNode {
  const detail = (approach || check || checked) && (
    <>
      {approach && <div>Safe approach: {withCode(approach)}</div>}
      {check && <div>Proof of success: {withCode(check)}</div>}
      {checked && <Evidence whose={whose} statement={checked} />}
    </>
  )
  return (
    <Row icon={icon} tone="accent" title={withCode(text)} detail={detail}>
      {label}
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
  return next && `Next: ${next.text}`
}

function sourceOf({ author, revision, date, branch, head, document: { disposition } }: Handoff): string {
  const by =
    author === 'record'
      ? 'Drafted from the record'
      : `Revision ${revision}, by ${author === 'agent' ? 'the agent' : 'you'}`
  return [
    disposition !== 'continuable' && sentence(disposition),
    by,
    date !== null && dateTime(date),
    branch,
    head?.slice(0, 7),
  ]
    .filter(Boolean)
    .join(' · ')
}

export function HandoffSection({ handoff, editable, folded }: HandoffProps): ReactNode {
  const { document, statements, warnings, findings, drafted } = handoff
  const whose = whoseOf(handoff)
  const { next, alternative, disposition } = document
  // A claim that Baton drafted itself, and cannot verify, tells the person nothing.
  const isNoise = (one: CheckedStatement): boolean =>
    isJudged(one) && one.verdict === 'unverified' && drafted.includes(one.text)
  const checked = (at: string) => statements.find((one) => one.at === at && !isNoise(one))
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
  const personalPaths = findings.filter(({ code }) => code === 'personal-path' && handoff.author !== 'record')
  const isIn = (place: string, at: string): boolean => place.startsWith(`${at}.`)
  const rows = statements.filter((one) => /^(state|facts)/.test(one.at) && !isNoise(one))
  const elsewhere = personalPaths.filter((finding) => !rows.some(({ at }) => isIn(finding.at, at)))
  return (
    <Section folded={folded} title="Handoff" hint={folded ? inShort(handoff) : sourceOf(handoff)} actions={actions}>
      {folded && <small>{sourceOf(handoff)}</small>}
      {[...warnings, ...elsewhere.map(({ message }) => message)].map((warning) => (
        <Notice key={warning} tone="warn">
          {warning}
        </Notice>
      ))}
      <Rows>
        {rows.map((statement) => (
          <StatementRow
            key={statement.at}
            whose={whose}
            statement={statement}
            warning={personalPaths.some(({ at }) => isIn(at, statement.at)) ? 'Holds a personal path' : undefined}
          />
        ))}
        {next && (
          <ActionRow whose={whose} label="Next action" icon={ArrowRight} action={next} checked={checked('next')} />
        )}
        {!next && disposition !== 'complete' && (
          <Row icon={ArrowRight} title="The record does not say what comes next.">
            Next action
          </Row>
        )}
        {alternative && (
          <ActionRow
            whose={whose}
            label="Second candidate"
            icon={Split}
            action={alternative}
            checked={checked('alternative')}
          />
        )}
      </Rows>
      <Disclosure title="The rest of the handoff">
        <Details handoff={handoff} />
      </Disclosure>
    </Section>
  )
}
