import type { ReactNode } from 'react'
import type { Draft } from '../../src-main/handoff/draft/draft.ts'
import { Button, call, confirm, Dialog, Failure, Loading, useLatest, useQuery, useSettled } from '../kit/index.ts'
import { commit, setEdited, useEdited } from './edits.tsx'
import { Findings } from './findings.tsx'
import { Form, withoutBlanks } from './form.tsx'
import type { Whose } from './whose.ts'

const unkept = { live: false, keep: false }

export function Editor({ whose }: { whose: Whose }): ReactNode {
  const edited = useEdited(whose)
  const loaded = useQuery('handoff draft', whose, unkept)
  const { startedFrom, ...changed } = edited ?? {}
  const draft = edited ? (changed as Draft) : loaded.data
  const typed = draft && { ...withoutBlanks(draft) }
  const document = useSettled(typed, 200)
  const check = useQuery('handoff check', document ? { ...whose, document } : null, unkept)
  const checked = useLatest(check.data)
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
      submit={{
        label: 'Commit',
        disabled: draft ? document === typed && check.data?.ok === false && 'Mend what is refused.' : 'Still loading.',
        run,
      }}
    >
      {error && <Failure error={error} />}
      {!draft && !error && <Loading />}
      {draft && (
        <div className="handoff-editor">
          <Form
            whose={whose}
            document={draft}
            checked={checked?.statements ?? []}
            change={(changes) => setEdited(whose, { ...draft, ...changes, startedFrom: startedFrom ?? draft })}
          />
          <Findings checked={checked} project={draft.guidance.project} />
        </div>
      )}
    </Dialog>
  )
}
