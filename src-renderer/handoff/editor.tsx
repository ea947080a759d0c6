import { type ReactNode, useEffect, useState } from 'react'
import type { Checked } from '../../src-main/handoff/commit.ts'
import type { Draft } from '../../src-main/handoff/draft/draft.ts'
import { request } from '../core/request.ts'
import { Button, call, confirm, Dialog, Failure, Loading } from '../kit/index.ts'
import { commit, setEdited, useEdited } from './edits.tsx'
import { Findings } from './findings.tsx'
import { Form, withoutBlanks } from './form.tsx'
import type { Whose } from './whose.ts'

const typingMs = 200

/** The answer to the newest question, asked once it has stood for `delayMs`. The one before shows meanwhile. */
function useAnswer<Answer>(name: 'handoff draft' | 'handoff check', input: object | undefined, delayMs: number) {
  const [state, setState] = useState<{ answer?: Answer; error?: Error; to?: string }>({})
  const question = JSON.stringify(input)
  useEffect(() => {
    if (!question) return
    let newest = true
    const ask = () =>
      request(name, JSON.parse(question)).then(
        (json) => newest && setState({ answer: JSON.parse(json), to: question }),
        (error) => newest && setState({ error }),
      )
    const timer = setTimeout(ask, delayMs)
    return () => {
      newest = false
      clearTimeout(timer)
    }
  }, [name, question, delayMs])
  return { ...state, current: state.to === question }
}

export function Editor({ whose }: { whose: Whose }): ReactNode {
  const edited = useEdited(whose)
  const loaded = useAnswer<Draft>('handoff draft', whose, 0)
  const { startedFrom, ...changed } = edited ?? {}
  const draft = edited ? (changed as Draft) : loaded.answer
  const document = draft && withoutBlanks(draft)
  const check = useAnswer<Checked>('handoff check', document && { ...whose, document }, typingMs)
  const error = loaded.error ?? check.error

  const run = async (): Promise<boolean> => draft !== undefined && commit(whose, { ...draft, startedFrom })

  async function startFromRecord(): Promise<void> {
    const question = {
      title: 'Replace what you typed?',
      description: 'The draft from the record takes the place of your edits.',
    }
    if (startedFrom && !(await confirm({ ...question, label: 'Replace', danger: true }))) return
    setEdited(whose, await call('handoff draft', { ...whose, fromRecord: true }))
  }

  const actions = (
    <>
      <Button onClick={startFromRecord}>Start from the record</Button>
      {edited && <Button onClick={() => setEdited(whose, undefined)}>Discard edits</Button>}
    </>
  )
  return (
    <Dialog
      wide
      title="Edit the handoff"
      description="Write for a reader who never saw this session."
      actions={actions}
      submit={{ label: 'Commit', disabled: !draft || (check.current && !check.answer?.ok), run }}
    >
      {error && <Failure error={error} />}
      {!draft && !error && <Loading />}
      {draft && (
        <div className="handoff-editor">
          <Form
            whose={whose}
            document={draft}
            checked={check.answer?.statements ?? []}
            change={(changes) => setEdited(whose, { ...draft, ...changes, startedFrom: startedFrom ?? draft })}
          />
          <Findings checked={check.answer} project={draft.guidance.project} />
        </div>
      )}
    </Dialog>
  )
}
