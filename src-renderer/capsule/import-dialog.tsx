import { BookOpen, Folder, KeyRound } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import type { InputOf, ResultOf } from '../../src-main/api/operations.ts'
import type { Installed } from '../../src-main/install/install.ts'
import {
  Button,
  baseName,
  CallError,
  Checkbox,
  call,
  count,
  Dialog,
  desktop,
  Failure,
  Field,
  Loading,
  Notice,
  navigate,
  openDialog,
  openSession,
  Row,
  Rows,
  Select,
  shortPath,
  TextInput,
  toast,
} from '../kit/index.ts'
import { undoImport } from './imports.tsx'
import { InstallPreview } from './install-preview.tsx'
import { useProgress } from './progress.tsx'

type Input = InputOf<'import-typed'>
type Preview = ResultOf<'import-typed'>

export function openImport(file: string): void {
  openDialog((close) => <ImportDialog file={file} close={close} />)
}

interface UnlockProps {
  name: string
  error: CallError
  change(changes: Partial<Input>): void
}

function Unlock({ name, error, change }: UnlockProps): ReactNode {
  const [typed, setTyped] = useState('')
  const takesPassphrase = error.code.endsWith('-passphrase')
  async function run(): Promise<false> {
    const identity = takesPassphrase ? null : await desktop('pickFile', { title: 'Choose your age identity file' })
    if (takesPassphrase) change({ typed })
    else if (identity) change({ identity })
    return false
  }
  return (
    <Dialog
      title="This capsule is sealed"
      description={name}
      submit={{ label: takesPassphrase ? 'Open' : 'Choose key…', disabled: takesPassphrase && !typed, run }}
    >
      {takesPassphrase ? (
        <Field label="Passphrase">
          <TextInput type="password" autoFocus value={typed} onChange={setTyped} />
        </Field>
      ) : (
        <Notice icon={KeyRound}>It opens with the identity file of the age key that it was sealed to.</Notice>
      )}
      {!error.code.startsWith('needs-') && <Failure error={error} />}
    </Dialog>
  )
}

function Target({
  preview,
  input,
  change,
}: { preview: Preview; input: Input } & Pick<UnlockProps, 'change'>): ReactNode {
  const { folders, work } = preview
  const [chosen] = folders
  async function choose(): Promise<void> {
    const cwd = await desktop('pickFolder', { title: 'Choose the folder for this session', defaultPath: chosen })
    if (cwd) change({ cwd })
  }
  const options = folders.map((value) => ({ value, label: shortPath(value) }))
  const list = chosen && options.length > 1 && (
    <Select aria-label="Folder" value={chosen} options={options} onChange={(cwd) => change({ cwd })} />
  )
  return (
    <>
      <Rows>
        <Row
          icon={Folder}
          tone={chosen ? 'neutral' : 'warn'}
          title={list || (chosen ? shortPath(chosen) : 'Which folder should it go on in?')}
          detail={chosen ? 'The folder in which it goes on' : 'No folder here is known to hold its project.'}
        >
          <Button onClick={choose}>{chosen ? 'Change…' : 'Choose folder…'}</Button>
        </Row>
      </Rows>
      {(work?.changes || input.work === false) && (
        <Checkbox
          label="Apply the uncommitted work"
          checked={input.work !== false}
          onChange={(on) => change({ work: on })}
        />
      )}
    </>
  )
}

/** Shows what arrived, and offers the undo. */
export function announce({ id, as, session, relief, findings, notes, sidebar }: Installed): void {
  if (relief) navigate({ screen: 'reliefs', id: relief })
  else openSession(session)
  const done =
    as === 'consult' ? 'Ready to read and search.' : relief ? 'Imported. Its relief waits for you.' : 'Imported.'
  // The preview told of the rest.
  const news = notes.filter((_, at) => findings[at] === 'account-check' || findings[at] === 'damaged-lines')
  toast([done, ...news, sidebar ?? ''].join(' '), { undo: id ? () => undoImport(id) : undefined })
}

function ImportDialog({ file, close }: { file: string; close(): void }): ReactNode {
  const [input, setInput] = useState<Input>({ file })
  const [answer, setAnswer] = useState<{ to: Input; preview?: Preview; error?: CallError }>()
  const { bar, during } = useProgress()
  const change = (changes: Partial<Input>): void => setInput({ ...input, ...changes })

  useEffect(() => {
    during((options) => call('import-typed', { ...input, dryRun: true }, options)).then(
      (preview) => setAnswer({ to: input, preview }),
      (error) => error.code !== 'cancelled' && setAnswer({ to: input, error }),
    )
  }, [input, during])

  const { preview, error } = answer ?? {}
  const current = answer?.to === input
  const name = baseName(file)
  const locked = error instanceof CallError && (/-(passphrase|identity)$/.test(error.code) || error.code === 'usage')
  if (locked && current) return <Unlock name={name} error={error} change={change} />
  if (!preview) {
    return (
      <Dialog title={error && current ? 'This file cannot be imported' : 'Import a capsule'} description={name}>
        {error && current ? <Failure error={error} /> : bar || <Loading label="Checking the capsule…" />}
      </Dialog>
    )
  }

  const run = async (consult: boolean): Promise<void> => {
    const approved = { ...input, cwd: preview.folders[0], consult, yes: true }
    const imported = await during((options) => call('import-typed', approved, options))
    if (!imported.dryRun) announce(imported)
    close()
  }
  const { refusal, nothingToDo, omittedSubagentFiles: omitted } = preview
  const settled = refusal ? refusal.code !== 'no-folder' : nothingToDo && input.work !== false
  return (
    <Dialog
      wide
      title={preview.title ?? 'Import a capsule'}
      description={`${name} · Nothing changes until you import it.`}
      submit={
        settled && !preview.work
          ? undefined
          : { label: 'Import', disabled: !current || nothingToDo || refusal !== null, run: () => run(false) }
      }
      actions={
        bar ||
        (preview.relation === 'new' && (
          <Button icon={BookOpen} title="Read and search it without installing it" onClick={() => run(true)}>
            Consult
          </Button>
        ))
      }
    >
      <InstallPreview preview={preview}>
        {omitted > 0 && <Notice>{count(omitted, 'subagent file')} stayed with the sender.</Notice>}
        {(!settled || preview.work) && <Target preview={preview} input={input} change={change} />}
      </InstallPreview>
    </Dialog>
  )
}
