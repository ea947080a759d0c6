import { Pin, PinOff } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Handoff } from '../../src-main/handoff/handoff.ts'
import {
  Button,
  call,
  Dialog,
  Field,
  Loaded,
  Prose,
  Row,
  Rows,
  SearchInput,
  TextArea,
  useDraft,
  useQuery,
} from '../kit/index.ts'
import { editHandoff } from './edits.tsx'
import { draftKey, whoseOf } from './whose.ts'

export function PinDialog({ handoff }: { handoff: Handoff }): ReactNode {
  const query = useQuery('handoff instructions', whoseOf(handoff))
  const [filter, setFilter] = useState('')
  const [text, setText] = useDraft(draftKey(handoff, 'constraint'), '')
  const pin = (text: string, on: boolean) =>
    editHandoff(handoff, (whose) => call(on ? 'handoff pin' : 'handoff unpin', { ...whose, text }))

  return (
    <Dialog
      wide
      title="Pin an instruction"
      description="A pinned instruction reaches every successor word for word, as a constraint."
      submit={text.trim() ? { label: 'Pin this text', run: () => pin(text, true).then(() => setText()) } : undefined}
    >
      <SearchInput label="Filter instructions" value={filter} onChange={setFilter} />
      <Loaded query={query}>
        {(instructions) => {
          const matching = instructions.filter((one) => one.text.toLowerCase().includes(filter.toLowerCase()))
          if (matching.length === 0) return <p className="muted">No instruction{filter && ' has those words'}.</p>
          return (
            <Rows limit={50}>
              {matching.map(({ text, kind, from, pinned }) => (
                <Row
                  key={text}
                  title={<Prose>{text}</Prose>}
                  detail={`${kind === 'plan' ? 'A plan that you approved' : 'Typed'} in ${from}`}
                >
                  <Button icon={pinned ? PinOff : Pin} onClick={() => pin(text, !pinned)}>
                    {pinned ? 'Unpin' : 'Pin'}
                  </Button>
                </Row>
              ))}
            </Rows>
          )
        }}
      </Loaded>
      <Field label="Or write a new constraint" name="text">
        <TextArea value={text} onChange={setText} />
      </Field>
    </Dialog>
  )
}
