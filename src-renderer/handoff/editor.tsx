import { CircleAlert, CircleCheck, TriangleAlert } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import { create } from 'zustand'
import type { Checked } from '../../src-main/handoff/commit.ts'
import type { Draft } from '../../src-main/handoff/draft.ts'
import { request } from '../core/request.ts'
import {
  Button,
  CallError,
  call,
  confirm,
  Dialog,
  Failure,
  Loading,
  Prose,
  Row,
  Rows,
  toast,
  withCode,
} from '../kit/index.ts'
import { Form, withoutBlanks } from './form.tsx'
import type { Whose } from './whose.ts'

const typingMs = 200

/** What differs from the draft that it started from is the person's own words. */
type Edited = Draft & { startedFrom?: Draft }

/** Edits that are not committed yet, so that closing the editor by accident loses none. */
const useEdits = create<Record<string, Edited | undefined>>(() => ({}))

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

function Findings({ checked, project }: { checked: Checked | undefined; project: string | null }): ReactNode {
  return (
    <section className="stack handoff-findings" aria-label="Findings" aria-live="polite">
      <h3>Findings</h3>
      {checked && (
        <Rows>
          {checked.findings.length === 0 && <Row icon={CircleCheck} tone="good" title="Nothing to mend." />}
          {checked.findings.map(({ level, message }) =>
            level === 'refused' ? (
              <Row key={message} icon={CircleAlert} tone="bad" title={withCode(message)} detail="Stops a commit" />
            ) : (
              <Row key={message} icon={TriangleAlert} tone="warn" title={withCode(message)} />
            ),
          )}
        </Rows>
      )}
      {project && (
        <>
          <h3>This project’s guidance</h3>
          <Prose>{project}</Prose>
        </>
      )}
    </section>
  )
}

/** Gives false if the person would rather not commit over a newer revision. */
async function commit(whose: Whose, { base, ...content }: Draft, startedFrom: Draft | undefined): Promise<boolean> {
  const given = { ...whose, startedFrom: startedFrom && { ...startedFrom } }
  const result = await call('handoff commit', { ...given, document: { ...content, base } }).catch(async (error) => {
    if (!(error instanceof CallError && error.code === 'conflict')) throw error
    const agreed = await confirm({
      title: 'A newer revision was committed meanwhile',
      description: 'Yours would replace it for the successor. It stays readable as an earlier revision.',
      preview: (await call('handoff export', whose)).text,
      label: 'Commit mine',
    })
    return agreed ? call('handoff commit', { ...given, document: content }) : undefined
  })
  if (result) toast(result.added ? `Committed revision ${result.revision}` : 'Nothing had changed')
  return result !== undefined
}

export function Editor({ whose }: { whose: Whose }): ReactNode {
  const key = JSON.stringify(whose)
  const edited = useEdits((edits) => edits[key])
  const setEdited = (draft: Edited | undefined): void => useEdits.setState({ [key]: draft })
  const loaded = useAnswer<Draft>('handoff draft', whose, 0)
  const { startedFrom, ...changed } = edited ?? {}
  const draft = edited ? (changed as Draft) : loaded.answer
  const document = draft && withoutBlanks(draft)
  const check = useAnswer<Checked>('handoff check', document && { ...whose, document }, typingMs)
  const error = loaded.error ?? check.error

  async function run(): Promise<boolean> {
    const done = document !== undefined && (await commit(whose, document, startedFrom))
    if (done) setEdited(undefined)
    return done
  }

  const actions = (
    <>
      <Button onClick={async () => setEdited(await call('handoff draft', { ...whose, fromRecord: true }))}>
        Start from the record
      </Button>
      {edited && <Button onClick={() => setEdited(undefined)}>Discard edits</Button>}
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
            change={(changes) => setEdited({ ...draft, ...changes, startedFrom: startedFrom ?? draft })}
          />
          <Findings checked={check.answer} project={draft.guidance.project} />
        </div>
      )}
    </Dialog>
  )
}
