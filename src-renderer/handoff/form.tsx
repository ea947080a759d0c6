import { type ReactNode, use } from 'react'
import type { CheckedStatement } from '../../src-main/handoff/check/evidence.ts'
import type { HandoffDocument, NextAction } from '../../src-main/handoff/document.ts'
import { Disclosure, Field, Select, TextArea } from '../kit/index.ts'
import { Findings, FindingsOf } from './findings.tsx'
import { ListEditor, StatementsEditor } from './statements.tsx'
import type { Whose } from './whose.ts'

const lineFields = {
  constraints: 'Constraints',
  verify: 'How to verify',
  ownPaths: 'Dirty paths that are this session’s',
  doNotStage: 'Dirty paths not to stage',
  drafts: 'Unsent drafts, saved as files',
  omissions: 'Known omissions',
}
const lineFieldNames = Object.keys(lineFields) as (keyof typeof lineFields)[]

const dispositions = [
  { value: 'continuable', label: 'Can go on' },
  { value: 'blocked', label: 'Blocked' },
  { value: 'complete', label: 'Complete' },
] satisfies { value: HandoffDocument['disposition']; label: string }[]

/** Less the blank lines and rows that typing leaves. */
export function withoutBlanks<Document extends HandoffDocument>(document: Document): Document {
  const filled = (texts: string[]): string[] => texts.filter((text) => text.trim())
  const written = <Item extends { text: string }>(items: Item[]): Item[] => items.filter(({ text }) => text.trim())
  const statements = (field: 'state' | 'facts') =>
    written(document[field]).map((one) => ({ ...one, evidence: filled(one.evidence) }))
  const action = (one: NextAction | null) => (one && (one.text + one.approach + one.check).trim() ? one : null)
  return {
    ...document,
    ...Object.fromEntries(lineFieldNames.map((name) => [name, filled(document[name])])),
    state: statements('state'),
    facts: statements('facts'),
    rejected: written(document.rejected),
    next: action(document.next),
    alternative: action(document.alternative),
  }
}

interface TextProps {
  /** The document's field, as findings name it. */
  at: string
  label: string
  hint?: string
  value: string
  onChange(value: string): void
}

function Text({ at, label, hint, value, onChange }: TextProps): ReactNode {
  return (
    <div className="field">
      <Field label={label} hint={hint}>
        <TextArea value={value} onChange={onChange} />
      </Field>
      <FindingsOf part={at} />
    </div>
  )
}

const blankAction: NextAction = { text: '', approach: '', check: '', evidence: [] }
/** The fields that are in sight without unfolding the rest. */
const mainFields = /^(objective|next|state|disposition|stopWhen|$)/

interface FormProps {
  whose: Whose
  document: HandoffDocument
  checked: CheckedStatement[]
  change(changes: Partial<HandoffDocument>): void
}

export function Form({ whose, document, checked, change }: FormProps): ReactNode {
  const text = (name: 'objective' | 'goal' | 'stopWhen' | 'model', label: string, hint?: string) => (
    <Text at={name} label={label} hint={hint} value={document[name]} onChange={(value) => change({ [name]: value })} />
  )
  function action(name: 'next' | 'alternative', label: string): ReactNode {
    const value = document[name] ?? blankAction
    const part = (part: 'text' | 'approach' | 'check', label: string) => (
      <Text
        at={part === 'text' ? name : `${name}.${part}`}
        label={label}
        value={value[part]}
        onChange={(typed) => change({ [name]: { ...value, [part]: typed } })}
      />
    )
    return (
      <>
        {part('text', label)}
        <div className="handoff-pair">
          {part('approach', 'Its safe approach')}
          {part('check', 'The check that proves it')}
        </div>
      </>
    )
  }
  const folded = use(Findings).filter(({ at }) => !mainFields.test(at))
  const rest = (
    <span>
      Goal, facts, paths and the rest{' '}
      {folded.length > 0 && (
        <small className={folded.some(({ level }) => level === 'refused') ? 'bad' : 'warn'}>
          {folded.length} to look at
        </small>
      )}
    </span>
  )
  const statements = (field: 'state' | 'facts') => (
    <StatementsEditor
      whose={whose}
      field={field}
      items={document[field]}
      checked={checked}
      onChange={(items) => change({ [field]: items })}
    />
  )
  return (
    <div className="stack handoff-form">
      {text('objective', 'Objective', 'Other words here are a proposal until you confirm it')}
      {action('next', 'Next action')}
      {statements('state')}
      <div className="handoff-pair">
        <Field label="Disposition">
          <Select
            value={document.disposition}
            options={dispositions}
            onChange={(disposition) => change({ disposition })}
          />
        </Field>
        {text('stopWhen', 'Stop when')}
      </div>
      <Disclosure title={rest}>
        <div className="stack">
          {text('goal', 'This session’s goal')}
          {action('alternative', 'Second candidate')}
          {statements('facts')}
          <ListEditor
            at="rejected"
            title="Rejected or put off"
            noun="rejection"
            items={document.rejected}
            blank={{ text: '', why: '' }}
            onChange={(rejected) => change({ rejected })}
          >
            {(item, changeItem, name) => (
              <div className="handoff-pair">
                <TextArea
                  aria-label={`Text of ${name}`}
                  placeholder="What"
                  value={item.text}
                  onChange={(text) => changeItem({ text })}
                />
                <TextArea
                  aria-label={`Reason for ${name}`}
                  placeholder="Why"
                  value={item.why}
                  onChange={(why) => changeItem({ why })}
                />
              </div>
            )}
          </ListEditor>
          {lineFieldNames.map((name) => (
            <Text
              key={name}
              at={name}
              label={lineFields[name]}
              hint="One a line"
              value={document[name].join('\n')}
              onChange={(value) => change({ [name]: value.split('\n') })}
            />
          ))}
          {text('model', 'Suggested model')}
        </div>
      </Disclosure>
    </div>
  )
}
