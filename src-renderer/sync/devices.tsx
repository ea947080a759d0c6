import { Cloud, Laptop, ShieldQuestion } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Device } from '../../src-main/sync/devices.ts'
import type { SyncStatus } from '../../src-main/sync/status.ts'
import { Badge, Button, call, Menu, Row, Rows, Section, Time, toast } from '../kit/index.ts'
import { addContainer, removeContainer } from './container.tsx'
import { openPairing } from './pairing.tsx'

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
