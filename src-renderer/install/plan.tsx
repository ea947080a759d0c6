import { CloudDownload, Folder } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { InputOf, ResultOf } from '../../src-main/api/operations.ts'
import type { InstallPreview as Preview } from '../../src-main/install/preview.ts'
import type { Installed } from '../../src-main/install/result.ts'
import type { Reason } from '../core/feature.ts'
import type { RequestOptions } from '../core/request.ts'
import {
  Button,
  CallError,
  Checkbox,
  call,
  desktop,
  Row,
  Rows,
  Select,
  shortPath,
  useLatest,
  useQuery,
} from '../kit/index.ts'
import { ChangedPlan } from './changed.tsx'
import { InstallPreviewView } from './preview.tsx'
import { ProgressBar } from './progress.tsx'
import { announce } from './result.tsx'

/** What the person can change about an install. */
interface Choices {
  cwd?: string
  work?: boolean
  fetch?: boolean
  withSettings?: boolean
  all?: boolean
  resume?: boolean
}

type Change = (changes: Choices) => void

function Controls({ preview, choices, change }: { preview: Preview; choices: Choices; change: Change }): ReactNode {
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
        {work?.plan.needsFetch && (
          <Row
            icon={CloudDownload}
            tone="warn"
            title="This folder lacks a commit that the work needs"
            detail="Fetching changes no file or branch of yours."
          >
            <Button onClick={() => change({ fetch: true })}>Fetch</Button>
          </Row>
        )}
      </Rows>
      {work?.hasSettings && (
        <Checkbox
          label="Write its agent settings and hooks too"
          hint="They can run commands on this machine"
          checked={choices.withSettings ?? false}
          onChange={(withSettings) => change({ withSettings })}
        />
      )}
    </>
  )
}

export type Install = 'import-typed' | 'sync receive' | 'restore'
/** What such an operation answers in a dry run. */
export type Shown<Name extends Install> = Extract<ResultOf<Name>, { dryRun: true }> & Preview

export interface InstallRequest<Name extends Install> {
  /** The operation that previews and applies it, and its input before the person's choices. */
  name: Name
  input: InputOf<Name>
  /** The main button's label, unless it also resumes the session. */
  label: 'Import' | 'Install' | 'Restore' | 'Apply'
  /** Whether the conversation can come without its work. */
  workIsOptional?: boolean
  more?(preview: Shown<Name>, choices: Choices, change: Change): ReactNode
}

interface Planned<Name extends Install> {
  error: Error | undefined
  /** How far the preview has come. */
  bar: ReactNode
  plan?: {
    preview: Shown<Name>
    view: ReactNode
    /** Must stay in sight beside the button. */
    warning: ReactNode
    /** Absent where there is nothing to decide. `run` gives false if the plan had changed. */
    submit?: { label: string; disabled: Reason; run(options?: RequestOptions): Promise<boolean> }
  }
}

/** Previews an import, a sync or a restore, and applies exactly that. A changed plan must be accepted anew. */
export function useInstallPlan<Name extends Install>(request: InstallRequest<Name>): Planned<Name> {
  const { name, input, label } = request
  const [choices, setChoices] = useState<Choices>({})
  const [refused, setRefused] = useState<Preview>()
  const [accepted, setAccepted] = useState<string>()
  // A fetch is asked for once, and not again with each later choice.
  const change: Change = (changes) => setChoices({ ...choices, fetch: undefined, ...changes })

  const query = useQuery(name, { ...input, ...choices, dryRun: true }, { live: false, keep: false })
  const current = !query.asking
  const error = current ? query.error : undefined
  const preview = useLatest(query.data as Shown<Name> | undefined)
  const bar = query.progress && <ProgressBar progress={query.progress} />
  if (error || !preview) return { error, bar }

  const { refusal, nothingToDo, fingerprint, work, resumes } = preview
  async function run(options?: RequestOptions): Promise<boolean> {
    try {
      const agreed = { ...input, ...choices, fetch: undefined, fingerprint, yes: true }
      announce((await call(name, agreed, options)) as Installed, label)
      return true
    } catch (failure) {
      if (!(failure instanceof CallError) || failure.code !== 'changed') throw failure
      setRefused(preview)
      setAccepted(undefined)
      if (choices.fetch) change({})
      else query.reload()
      return false
    }
  }
  const settled = !work && (refusal ? refusal.code !== 'no-folder' : nothingToDo && choices.work !== false)
  // Taking a session from another device is something to do even where the same copy is here.
  const disabled = !current
    ? 'Working out what would change…'
    : refusal
      ? 'It cannot go ahead as it is.'
      : nothingToDo && !preview.fences && 'Nothing would change.'
  const isUnseen = refused !== undefined && accepted !== fingerprint
  const submit = {
    label: resumes ? 'Continue here' : label,
    disabled: disabled || (isUnseen && 'Accept the new plan first.'),
    run,
  }
  const warning = refused && (
    <ChangedPlan
      before={refused}
      now={current ? preview : undefined}
      accepted={!isUnseen}
      accept={(on) => setAccepted(on ? fingerprint : undefined)}
    />
  )
  const view = (
    <InstallPreviewView preview={preview}>
      {!settled && <Controls preview={preview} choices={choices} change={change} />}
      {request.workIsOptional && ((work?.changes && preview.installs) || choices.work === false) && (
        <Checkbox
          label="Apply the uncommitted work"
          checked={choices.work !== false}
          onChange={(on) => change({ work: on })}
        />
      )}
      {(resumes || choices.resume === false) && (
        <Checkbox
          label="Resume it in a terminal"
          checked={choices.resume !== false}
          onChange={(resume) => change({ resume })}
        />
      )}
      {request.more?.(preview, choices, change)}
    </InstallPreviewView>
  )
  return { error, bar, plan: { preview, view, warning, submit: settled && disabled ? undefined : submit } }
}
