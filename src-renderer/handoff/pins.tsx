import { Pin, PinOff } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { create } from 'zustand'
import {
  Button,
  call,
  Dialog,
  Field,
  formatCount,
  Loaded,
  Prose,
  Row,
  Rows,
  SearchInput,
  TextArea,
  useQuery,
} from '../kit/index.ts'
import type { Whose } from './whose.ts'

const shownAtOnce = 50

/** A constraint that is typed and not pinned yet, so that closing the dialog does not lose it. */
const useTyped = create<Record<string, string>>(() => ({}))

export function PinDialog({ whose }: { whose: Whose }): ReactNode {
  const query = useQuery('handoff instructions', whose)
  const [filter, setFilter] = useState('')
  const key = JSON.stringify(whose)
  const text = useTyped((typed) => typed[key] ?? '')
  const setText = (typed: string): void => useTyped.setState({ [key]: typed })

  async function pinTyped(): Promise<void> {
    await call('handoff pin', { ...whose, text })
    setText('')
  }

  return (
    <Dialog
      wide
      title="Pin an instruction"
      description="A pinned instruction reaches every successor word for word, as a constraint."
      submit={text.trim() ? { label: 'Pin this text', run: pinTyped } : undefined}
    >
      <SearchInput label="Filter instructions" value={filter} onChange={setFilter} />
      <Loaded query={query}>
        {(instructions) => {
          const matching = instructions.filter((one) => one.text.toLowerCase().includes(filter.toLowerCase()))
          if (matching.length === 0) return <p className="muted">No instruction{filter && ' has those words'}.</p>
          return (
            <Rows>
              {matching.slice(0, shownAtOnce).map(({ text, kind, from, pinned }) => (
                <Row
                  key={text}
                  title={<Prose>{text}</Prose>}
                  detail={`${kind === 'plan' ? 'A plan that you approved' : 'Typed'} in ${from}`}
                >
                  <Button
                    icon={pinned ? PinOff : Pin}
                    onClick={() => call(pinned ? 'handoff unpin' : 'handoff pin', { ...whose, text })}
                  >
                    {pinned ? 'Unpin' : 'Pin'}
                  </Button>
                </Row>
              ))}
              {matching.length > shownAtOnce && (
                <Row
                  title={
                    <span className="muted">
                      Filter to reach {formatCount(matching.length - shownAtOnce, 'earlier one')}.
                    </span>
                  }
                />
              )}
            </Rows>
          )
        }}
      </Loaded>
      <Field label="Or write a new constraint">
        <TextArea value={text} onChange={setText} />
      </Field>
    </Dialog>
  )
}
