import { Cloud, Laptop, ShieldQuestion } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Device } from '../../src-main/sync/devices.ts'
import type { SyncStatus } from '../../src-main/sync/status.ts'
import {
  Badge,
  Button,
  Checkbox,
  CopyLine,
  call,
  Dialog,
  Field,
  Loaded,
  Menu,
  openDialog,
  Row,
  Rows,
  Section,
  TextInput,
  Time,
  toast,
  useQuery,
} from '../kit/index.ts'
import { addContainer, removeContainer } from './container.tsx'

export const openPairing = (): void => openDialog(() => <Pairing />)

async function remove({ code, name, teammate }: Device): Promise<void> {
  await call('device remove', { device: code })
  toast(`Removed ${name}. Remove it on your other devices too.`, {
    undo: () => call('device add', { code, name, teammate }),
  })
}

export function Devices({ devices, strangers }: SyncStatus): ReactNode {
  return (
    <Section
      title="Paired devices"
      actions={
        <>
          <Button onClick={openPairing}>Pair a device…</Button>
          <Menu label="More ways to pair" actions={[{ label: 'Add a container…', run: addContainer }]} />
        </>
      }
    >
      <Rows>
        {devices.length === 0 && (
          <Row title={<span className="muted">None. Only this machine can read what it sends.</span>} />
        )}
        {devices.map((device) => (
          <Row
            key={device.id}
            icon={device.maker ? Cloud : Laptop}
            title={device.name}
            detail={<LastHeard {...device} />}
          >
            {device.teammate && <Badge>{device.maker ? 'Container' : 'Teammate'}</Badge>}
            <Button
              aria-label={`Remove ${device.name}`}
              onClick={() => (device.maker ? removeContainer : remove)(device)}
            >
              Remove
            </Button>
          </Row>
        ))}
        {strangers.map((id) => (
          <Row
            key={id}
            icon={ShieldQuestion}
            title={`Device ${id} is not paired here`}
            detail="It has added this machine. What it sends is ignored."
          />
        ))}
      </Rows>
    </Section>
  )
}

function LastHeard({ id, maker, seenAt }: Device): ReactNode {
  if (!seenAt)
    return `${id} · Not heard from yet.${maker ? '' : " It must add this machine's code and use the same store."}`
  return (
    <>
      {id} · Last heard from <Time at={seenAt} />
    </>
  )
}

function Pairing(): ReactNode {
  const self = useQuery('device show', {}, { live: false })
  const [code, setCode] = useState('')
  const [name, setName] = useState('')
  const [teammate, setTeammate] = useState(false)
  async function pair(): Promise<void> {
    const device = await call('device add', { code, name: name.trim() || undefined, teammate })
    toast(`Paired with ${device.name}`)
  }
  return (
    <Dialog
      title="Pair a device"
      description="Each device adds the other's code. A code is no secret, but a device of your own can read what this one sends."
      submit={{ label: 'Pair', disabled: !code.trim() && 'Paste the code.', run: pair }}
    >
      <div className="field">
        <span className="field-label">This device's code</span>
        <Loaded query={self}>{({ code }) => <CopyLine label="This device's code" text={code} />}</Loaded>
      </div>
      <Field label="The other device's code">
        <TextInput value={code} onChange={setCode} placeholder="baton1…" spellCheck={false} autoFocus />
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
    </Dialog>
  )
}
