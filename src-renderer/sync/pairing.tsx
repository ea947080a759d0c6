import { type ReactNode, useCallback, useEffect, useRef, useState } from 'react'
import type { Progress } from '../../src-main/api/define-operation.ts'
import type { ResultOf } from '../../src-main/api/operations.ts'
import {
  Button,
  Checkbox,
  CopyLine,
  call,
  Dialog,
  Disclosure,
  Field,
  Loaded,
  Loading,
  Notice,
  openDialog,
  shortPath,
  TextInput,
  toast,
  useQuery,
} from '../kit/index.ts'
import { chooseStore } from './store.tsx'

type Paired = ResultOf<'device add'>

export const openPairing = (): void => openDialog((close) => <Pairing close={close} />)

/** Where a pairing stands. With nothing set, none is under way. */
interface Stage {
  progress?: Progress
  question?: { text: string; agree(): void }
  failure?: Error
}

/** Runs one pairing at a time. Starting another, or closing the dialog, cancels it on both devices. */
function usePairing(onPaired: (device: Paired) => unknown) {
  const [stage, setStage] = useState<Stage>({})
  const running = useRef<AbortController>(undefined)
  const finish = useRef(onPaired)
  finish.current = onPaired
  useEffect(() => () => running.current?.abort(), [])
  const start = useCallback(async (input: { code?: string; teammate?: boolean }): Promise<void> => {
    running.current?.abort()
    running.current = new AbortController()
    const { signal } = running.current
    const show = (now: Stage): void => void (signal.aborted || setStage(now))
    const waiting = { progress: { label: 'Waiting for the other device', done: 0 } }
    show(input.code ? waiting : {})
    const confirm = (text: string): Promise<boolean> =>
      new Promise((resolve) => {
        function agree(): void {
          show(waiting)
          resolve(true)
        }
        show({ question: { text, agree } })
      })
    const onProgress = (progress: Progress): void => void (progress.code && show({ progress }))
    await call('device add', { ...input, projects: false }, { signal, confirm, onProgress })
      .then((device) => finish.current(device))
      .catch((failure) => show({ failure }))
  }, [])
  return { ...stage, start }
}

function Pairing({ close }: { close(): void }): ReactNode {
  const status = useQuery('sync status', { poll: false }).data
  const [code, setCode] = useState('')
  const [name, setName] = useState('')
  const [teammate, setTeammate] = useState(false)
  const { progress, question, failure, start } = usePairing(async (device) => {
    const named = name.trim() ? await call('device add', { code: device.code, name }) : device
    close()
    if (device.shared.length > 0) openDialog(() => <SharedProjects {...device} name={named.name} />)
    else toast(`Paired with ${named.name}${device.seenAt ? '' : ". It must add this device's own code too."}`)
  })
  // A code that was pasted may bring the store, which must not start an invitation over it.
  const invites = Boolean(status?.target) && !code.trim()
  useEffect(() => {
    if (invites) void start({ teammate: teammate || undefined })
  }, [invites, teammate, start])

  if (question) {
    const [number, ...rest] = question.text.split('\n')
    const submit = { label: 'It is the same', run: () => question.agree() ?? false }
    return (
      <Dialog key="number" title="Compare the number" description={rest.join(' ')} submit={submit}>
        <output className="pairing-number">{number}</output>
      </Dialog>
    )
  }
  if (progress && !progress.code) {
    return (
      <Dialog
        key="waiting"
        title="Pair a device"
        submit={{ label: 'Pair', disabled: 'Go on at the other device.', run() {} }}
      >
        <Loading label={`${progress.label}…`} />
      </Dialog>
    )
  }
  function join(): false {
    void start({ code, teammate: teammate || undefined })
    return false
  }
  const again = invites && <Button onClick={() => start({ teammate: teammate || undefined })}>New code</Button>
  return (
    <Dialog
      title="Pair a device"
      description="Carry one code from either machine to the other. Both then show a number to compare."
      submit={{ label: 'Pair', disabled: !code.trim() && 'No code is pasted.', run: join }}
    >
      {failure && (
        <Notice tone="bad" actions={again}>
          {failure.message}
        </Notice>
      )}
      {status && !status.target && (
        <Notice actions={<Button onClick={chooseStore}>Choose a store…</Button>}>
          On the first machine, choose a store to get a code. On the second, the code brings the store.
        </Notice>
      )}
      {invites && progress?.code && (
        <div className="field">
          <span className="field-label">Enter this on the other machine, and keep this open</span>
          <CopyLine label="Pairing code" text={progress.code} />
        </div>
      )}
      <Field label={status?.target ? "Or paste the other machine's code" : "The other machine's code"}>
        <TextInput value={code} onChange={setCode} placeholder="pair1-…" spellCheck={false} autoFocus />
      </Field>
      <Field label="Name">
        <TextInput value={name} onChange={setName} placeholder="What it calls itself" maxLength={64} />
      </Field>
      <Checkbox
        label="It is a teammate's"
        hint="It can read only what you send to it by name. Its sessions are never installed automatically."
        checked={teammate}
        onChange={setTeammate}
      />
      <Disclosure title="If the two are never on at once">
        <OwnCode />
      </Disclosure>
    </Dialog>
  )
}

function OwnCode(): ReactNode {
  return (
    <div className="field">
      <span className="detail">Paste each machine's own code on the other. Check it, since no number is compared.</span>
      <Loaded query={useQuery('device show', {}, { live: false })}>
        {({ code }) => <CopyLine label="This device's own code" text={code} />}
      </Loaded>
    </div>
  )
}

function SharedProjects({ name, shared }: Paired): ReactNode {
  const [chosen, setChosen] = useState(shared.map(({ folder }) => folder))
  async function turnOn(): Promise<void> {
    for (const folder of chosen) await call('sync on', { folder })
  }
  return (
    <Dialog
      title={`Paired with ${name}`}
      description="Both machines have these projects. Send their sessions to your devices by themselves?"
      submit={{ label: 'Turn on', disabled: chosen.length === 0 && 'None is chosen.', run: turnOn }}
    >
      {shared.map(({ name, folder }) => (
        <Checkbox
          key={folder}
          label={name}
          hint={shortPath(folder)}
          checked={chosen.includes(folder)}
          onChange={(on) => setChosen(on ? [...chosen, folder] : chosen.filter((other) => other !== folder))}
        />
      ))}
    </Dialog>
  )
}
