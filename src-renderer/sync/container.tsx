import { type ReactNode, useState } from 'react'
import type { Container } from '../../src-main/sync/containers.ts'
import type { Device } from '../../src-main/sync/devices.ts'
import { CopyLine, call, confirm, Dialog, Field, openDialog, TextInput, toast } from '../kit/index.ts'

export const addContainer = (): void => openDialog(() => <NewContainer />)

/** Asks first, since its variable cannot be made to work again. */
export async function removeContainer({ code, name }: Device): Promise<void> {
  const description =
    'Its variable stops working on all your machines, and its sessions that wait are no longer offered.'
  if (!(await confirm({ title: `Remove ${name}?`, description, label: 'Remove', danger: true }))) return
  await call('device remove', { device: code })
  toast(`Removed ${name}`)
}

function NewContainer(): ReactNode {
  const [name, setName] = useState('cloud')
  const [store, setStore] = useState('')
  const [container, setContainer] = useState<Container>()
  async function create(): Promise<false> {
    setContainer(await call('device create', { name, store: store.trim() || undefined }))
    return false
  }
  if (container) return <Steps {...container} />
  return (
    <Dialog
      title="Add a container"
      description="A cloud container sends its sessions to your machines. It can read only what you send to it by name."
      submit={{ label: 'Create', disabled: !name.trim() && 'Give it a name.', run: create }}
    >
      <Field label="Name" name="name">
        <TextInput value={name} onChange={setName} maxLength={64} />
      </Field>
      <Field
        label="The store's address there"
        hint="Leave it empty, unless the container reaches the store another way."
      >
        <TextInput value={store} onChange={setStore} placeholder="git+https://…" spellCheck={false} />
      </Field>
    </Dialog>
  )
}

function Steps({ name, variable, install, files, target, needs }: Container): ReactNode {
  const steps = [
    {
      label: 'Variable',
      where: "In the environment's variables. It is not shown again",
      text: `BATON_DEVICE=${variable}`,
    },
    { label: 'Command', where: 'In its set-up script, with the URL from which you install Baton', text: install },
    ...files.map(({ path, text }) => ({ label: path, where: `In the repository's ${path}`, text })),
  ]
  return (
    <Dialog wide title={`Set up ${name}`} description={`Each turn is then sent through ${target}. ${needs}`}>
      {steps.map(({ label, where, text }) => (
        <div className="field" key={label}>
          <span className="field-label">{where}</span>
          <CopyLine label={label} text={text} />
        </div>
      ))}
    </Dialog>
  )
}
