import type { ReactNode } from 'react'
import type { CheckedStatement } from '../../src-main/handoff/check/evidence.ts'
import type { HandoffDocument, NextAction } from '../../src-main/handoff/document.ts'
import { Disclosure, Field, Select, TextArea, TextInput } from '../kit/index.ts'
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
  { value: 'continuable', label: 'Continuable' },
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

function ActionFields({
  at,
  label,
  action,
  onChange,
}: {
  at: string
  label: string
  action: NextAction | null
  onChange(action: NextAction): void
}): ReactNode {
  const value = action ?? { text: '', approach: '', check: '', evidence: [] }
  const field = (name: 'text' | 'approach' | 'check', label: string) => (
    <Field label={label}>
      <TextArea
        data-at={name === 'text' ? at : `${at}.${name}`}
        value={value[name]}
        onChange={(text) => onChange({ ...value, [name]: text })}
      />
    </Field>
  )
  return (
    <>
      {field('text', label)}
      <div className="handoff-pair">
        {field('approach', 'Its safe approach')}
        {field('check', 'The check that proves it')}
      </div>
    </>
  )
}

interface FormProps {
  whose: Whose
  document: HandoffDocument
  checked: CheckedStatement[]
  change(changes: Partial<HandoffDocument>): void
}

export function Form({ whose, document, checked, change }: FormProps): ReactNode {
  const text = (name: 'objective' | 'goal' | 'stopWhen', label: string, hint?: string) => (
    <Field label={label} hint={hint}>
      <TextArea data-at={name} value={document[name]} onChange={(value) => change({ [name]: value })} />
    </Field>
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
      <ActionFields at="next" label="Next action" action={document.next} onChange={(next) => change({ next })} />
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
      <Disclosure title="Goal, facts, paths and the rest">
        <div className="stack">
          {text('goal', 'This session’s goal')}
          <ActionFields
            at="alternative"
            label="Second candidate"
            action={document.alternative}
            onChange={(alternative) => change({ alternative })}
          />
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
            <Field key={name} label={lineFields[name]} hint="One a line">
              <TextArea
                data-at={name}
                value={document[name].join('\n')}
                onChange={(value) => change({ [name]: value.split('\n') })}
              />
            </Field>
          ))}
          <Field label="Suggested model">
            <TextInput data-at="model" value={document.model} onChange={(model) => change({ model })} />
          </Field>
        </div>
      </Disclosure>
    </div>
  )
}
