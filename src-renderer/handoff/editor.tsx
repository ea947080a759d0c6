import type { ReactNode } from 'react'
import type { Draft } from '../../src-main/handoff/draft/draft.ts'
import type { Handoff } from '../../src-main/handoff/handoff.ts'
import {
  Button,
  call,
  confirm,
  Dialog,
  Disclosure,
  Failure,
  Loading,
  Prose,
  useDraft,
  useLatest,
  useQuery,
  useSettled,
} from '../kit/index.ts'
import { commit, type Edited } from './edits.tsx'
import { Findings, FindingsOf } from './findings.tsx'
import { Form, withoutBlanks } from './form.tsx'
import { draftKey, whoseOf } from './whose.ts'

const unkept = { live: false, keep: false }

export function Editor({ handoff }: { handoff: Handoff }): ReactNode {
  const whose = whoseOf(handoff)
  const [edited, setEdited] = useDraft<Edited | undefined>(draftKey(handoff, 'document'), undefined)
  const loaded = useQuery('handoff draft', whose, unkept)
  const { startedFrom, ...changed } = edited ?? {}
  const draft = edited ? (changed as Draft) : loaded.data
  const typed = draft && { ...withoutBlanks(draft) }
  const document = useSettled(typed, 200)
  const check = useQuery('handoff check', document ? { ...whose, document } : null, unkept)
  const checked = useLatest(check.data)
  const error = loaded.error ?? check.error

  const run = async (): Promise<boolean> => draft !== undefined && commit(handoff, { ...draft, startedFrom })

  async function startFromRecord(): Promise<void> {
    const question = {
      title: 'Replace what you typed?',
      description: 'The draft from the record takes the place of your edits.',
    }
    if (startedFrom && !(await confirm({ ...question, label: 'Replace', danger: true }))) return
    setEdited(await call('handoff draft', { ...whose, fromRecord: true }))
  }

  const actions = (
    <>
      <Button onClick={startFromRecord}>Start from the record</Button>
      {edited && <Button onClick={() => setEdited()}>Discard edits</Button>}
    </>
  )
  return (
    <Dialog
      wide
      title="Edit the handoff"
      description="Write for a reader who never saw this session. What you type is kept until you commit or discard it."
      actions={actions}
      submit={{
        label: 'Commit',
        disabled: draft
          ? document === typed && check.data?.ok === false && 'Mend what is marked in red.'
          : 'It is still loading.',
        run,
      }}
    >
      {error && <Failure error={error} />}
      {!draft && !error && <Loading />}
      {draft && (
        <Findings value={checked?.findings ?? []}>
          <FindingsOf part="" />
          {draft.guidance.project && (
            <Disclosure title="This project’s guidance">
              <Prose>{draft.guidance.project}</Prose>
            </Disclosure>
          )}
          <Form
            whose={whose}
            document={draft}
            checked={checked?.statements ?? []}
            change={(changes) => setEdited({ ...draft, ...changes, startedFrom: startedFrom ?? draft })}
          />
        </Findings>
      )}
    </Dialog>
  )
}
