import { CloudDownload, Folder } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import type { InstallPreview as Preview } from '../../src-main/install/preview.ts'
import type { Installed } from '../../src-main/install/result.ts'
import type { RequestOptions } from '../core/request.ts'
import {
  Button,
  CallError,
  Checkbox,
  Dialog,
  desktop,
  Failure,
  Loading,
  Row,
  Rows,
  Select,
  shortPath,
} from '../kit/index.ts'
import { ChangedPlan } from './changed.tsx'
import { InstallPreviewView } from './preview.tsx'
import { useProgress } from './progress.tsx'
import { announce } from './result.tsx'

/** What the person can change about an install. */
export interface Choices {
  cwd?: string
  work?: boolean
  fetch?: boolean
  withSettings?: boolean
  all?: boolean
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

/** What an install's operation answers: its preview in a dry run, else its result. */
type Answer<Shown> = (Shown & { dryRun: true }) | (Installed & { dryRun: false })

interface InstallDialogProps<Shown extends Preview> {
  /** The title until the preview gives one, and the main button's label. */
  title: string
  label: 'Import' | 'Install' | 'Restore' | 'Apply'
  description: string
  /** Must keep its identity between renders, since a new one previews again. */
  preview(choices: Choices, options: RequestOptions): Promise<Answer<Shown>>
  apply(choices: Choices & { fingerprint: string }, options: RequestOptions): Promise<Answer<Shown>>
  /** Whether the conversation can come without its work. */
  workIsOptional?: boolean
  more?(preview: Shown, choices: Choices, change: Change): ReactNode
  actions?(preview: Shown): ReactNode
  /** Shows a failure of the preview in its own way, if it gives anything. */
  onFailure?(error: Error): ReactNode
}

/** Shows the plan of an import, a sync or a restore, and applies exactly that. A changed plan must be accepted anew. */
export function InstallDialog<Shown extends Preview>(props: InstallDialogProps<Shown>): ReactNode {
  const { title, label, description, preview: load } = props
  const [choices, setChoices] = useState<Choices>({})
  const [refused, setRefused] = useState<Shown>()
  const [accepted, setAccepted] = useState<string>()
  const [answer, setAnswer] = useState<{ to: [Choices, unknown]; preview?: Shown; error?: Error }>()
  const { bar, during } = useProgress()
  // A fetch is asked for once, and not again with each later choice.
  const change: Change = (changes) => setChoices({ ...choices, fetch: undefined, ...changes })

  useEffect(() => {
    during((options) => load(choices, options)).then(
      (preview) => preview.dryRun && setAnswer({ to: [choices, load], preview }),
      (error) => error.code !== 'cancelled' && setAnswer({ to: [choices, load], error }),
    )
  }, [choices, load, during])

  const current = answer?.to[0] === choices && answer.to[1] === load
  const { preview } = answer ?? {}
  const error = current ? answer.error : undefined
  if (!preview) {
    return (
      (error && props.onFailure?.(error)) || (
        <Dialog title={title} description={description}>
          {error ? <Failure error={error} /> : bar || <Loading label="Working out what would change…" />}
        </Dialog>
      )
    )
  }

  const { refusal, nothingToDo, fingerprint, work } = preview
  async function run(): Promise<boolean> {
    try {
      const installed = await during((options) => props.apply({ ...choices, fetch: undefined, fingerprint }, options))
      if (!installed.dryRun) announce(installed, label)
      return true
    } catch (failure) {
      if (!(failure instanceof CallError) || failure.code !== 'changed') throw failure
      setRefused(preview)
      setAccepted(undefined)
      change({})
      return false
    }
  }
  const settled = !work && (refusal ? refusal.code !== 'no-folder' : nothingToDo && choices.work !== false)
  // Taking a session from another device is something to do even where the same copy is here.
  const disabled = !current || refusal !== null || (nothingToDo && !preview.fences)
  const isUnseen = refused !== undefined && accepted !== fingerprint
  return (
    <Dialog
      wide
      title={preview.title ?? title}
      description={description}
      submit={settled && disabled ? undefined : { label, disabled: disabled || isUnseen, run }}
      actions={bar || props.actions?.(preview)}
      warning={
        refused && (
          <ChangedPlan
            before={refused}
            now={current ? preview : undefined}
            accepted={!isUnseen}
            accept={(on) => setAccepted(on ? fingerprint : undefined)}
          />
        )
      }
    >
      <InstallPreviewView preview={preview}>
        {!settled && <Controls preview={preview} choices={choices} change={change} />}
        {props.workIsOptional && ((work?.changes && preview.installs) || choices.work === false) && (
          <Checkbox
            label="Apply the uncommitted work"
            checked={choices.work !== false}
            onChange={(on) => change({ work: on })}
          />
        )}
        {props.more?.(preview, choices, change)}
      </InstallPreviewView>
    </Dialog>
  )
}
