import { Plus, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { CheckedStatement } from '../../src-main/handoff/check/evidence.ts'
import type { Statement } from '../../src-main/handoff/document.ts'
import { Button, Checkbox, IconButton, Section, Select, TextArea } from '../kit/index.ts'
import { FindingsOf } from './findings.tsx'
import { Evidence, isJudged, VerdictBadge } from './proof.tsx'
import type { Whose } from './whose.ts'

export const statusLabels = {
  done: 'Done',
  in_progress: 'In progress',
  not_started: 'Not started',
  blocked: 'Blocked',
  unknown: 'Unknown',
}

const statusOptions = [...Object.entries(statusLabels), ['', 'No status']].map(([value = '', label = '']) => ({
  value,
  label,
}))

interface ListProps<Item> {
  /** The document's field, which findings name. */
  at: string
  title: string
  /** What one item is called. */
  noun: string
  items: Item[]
  blank: Item
  onChange(items: Item[]): void
  children(item: Item, change: (changes: Partial<Item>) => void, name: string): ReactNode
}

function startTyping(row: HTMLElement | null): void {
  row?.querySelector('textarea')?.focus({ preventScroll: true })
  row?.scrollIntoView({ block: 'center' })
}

export function ListEditor<Item extends { text: string }>({
  at,
  title,
  noun,
  items,
  blank,
  onChange,
  children,
}: ListProps<Item>): ReactNode {
  const [added, setAdded] = useState<number>()
  function add(): void {
    setAdded(items.length)
    onChange([...items, blank])
  }
  function remove(index: number): void {
    setAdded(undefined)
    onChange(items.toSpliced(index, 1))
  }
  // Blank items are not sent, so a finding's place is among the others.
  const written = items.filter(({ text }) => text.trim())
  return (
    <Section
      title={title}
      actions={
        <Button icon={Plus} onClick={add}>
          Add a {noun}
        </Button>
      }
    >
      <FindingsOf part={at} />
      {items.map((item, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the fields hold no state of their own
        <div key={index} className="handoff-item" ref={index === added ? startTyping : undefined}>
          {children(item, (changes) => onChange(items.with(index, { ...item, ...changes })), `${noun} ${index + 1}`)}
          <IconButton icon={X} label={`Remove ${noun} ${index + 1}`} onClick={() => remove(index)} />
          <FindingsOf part={`${at}[${written.indexOf(item)}]`} />
        </div>
      ))}
    </Section>
  )
}

interface StatementsProps {
  whose: Whose
  field: 'state' | 'facts'
  items: Statement[]
  checked: CheckedStatement[]
  onChange(items: Statement[]): void
}

export function StatementsEditor({ whose, field, items, checked, onChange }: StatementsProps): ReactNode {
  const state = field === 'state'
  const verdicts = checked.filter(({ at }) => at.startsWith(field))
  // Blank statements are not sent, so a verdict's place is among the others.
  const written = items.filter(({ text }) => text.trim())
  return (
    <ListEditor<Statement>
      at={field}
      title={state ? 'State' : 'Key facts'}
      noun={state ? 'statement' : 'fact'}
      items={items}
      blank={{ text: '', status: state ? 'done' : undefined, guess: false, evidence: [] }}
      onChange={onChange}
    >
      {(item, change, name) => {
        const verdict = verdicts[written.indexOf(item)]
        return (
          <div className="handoff-statement">
            <TextArea aria-label={`Text of ${name}`} value={item.text} onChange={(text) => change({ text })} />
            <div className="inline">
              {state && (
                <Select
                  aria-label={`Status of ${name}`}
                  value={item.status ?? ''}
                  options={statusOptions}
                  onChange={(status) => change({ status: (status || undefined) as Statement['status'] })}
                />
              )}
              <TextArea
                aria-label={`Evidence of ${name}`}
                placeholder="Evidence, one a line: run:npm test, commit:3f9c2ab, src/cart.ts:12"
                value={item.evidence.join('\n')}
                onChange={(text) => change({ evidence: text.split('\n') })}
              />
              <Checkbox label="Guess" checked={item.guess} onChange={(guess) => change({ guess })} />
            </div>
            {verdict && isJudged(verdict) && (
              <div className="inline detail">
                <VerdictBadge {...verdict} />
                <Evidence whose={whose} statement={verdict} />
              </div>
            )}
          </div>
        )
      }}
    </ListEditor>
  )
}
