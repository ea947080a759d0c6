import { FileWarning, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { TeamStatus } from '../../src-main/team/status.ts'
import {
  Button,
  baseName,
  Dialog,
  IconButton,
  Notice,
  openDialog,
  openSession,
  Row,
  Rows,
  shortPath,
  useQuery,
} from '../kit/index.ts'

const keyOf = ({ path, sessions }: TeamStatus['overlaps'][number]): string => [path, ...sessions].join('\n')

/** Warns of files that two running sessions both changed, with no claim to keep them apart. */
export function Overlaps(): ReactNode {
  const any = useQuery('index status', {}).data?.overlaps.length
  const status = useQuery('status', any ? {} : null).data
  const [dismissed, setDismissed] = useState<string[]>([])
  const overlaps = status?.overlaps.filter((overlap) => !dismissed.includes(keyOf(overlap))) ?? []
  if (!status || !overlaps[0]) return null
  const files = overlaps.length === 1 ? baseName(overlaps[0].path) : `${overlaps.length} of the same files`
  return (
    <Notice
      tone="warn"
      actions={
        <>
          <Button onClick={() => openDialog((close) => <OverlapsDialog status={status} close={close} />)}>Show</Button>
          <IconButton icon={X} label="Dismiss" onClick={() => setDismissed(status.overlaps.map(keyOf))} />
        </>
      }
    >
      Running sessions changed {files}, and none has a claim.
    </Notice>
  )
}

function OverlapsDialog({ status, close }: { status: TeamStatus; close(): void }): ReactNode {
  const link = (session: string): ReactNode => (
    <Button
      key={session}
      variant="link"
      onClick={() => {
        close()
        openSession(session)
      }}
    >
      {status.instances.findLast((instance) => instance.session === session)?.id ?? `Session ${session.slice(0, 8)}`}
    </Button>
  )
  return (
    <Dialog
      wide
      title="Changed by more than one session"
      description="They may overwrite each other. A claim on the file lets only its holder edit it."
    >
      <Rows limit={30}>
        {status.overlaps.map(({ path, sessions }) => (
          <Row key={path} icon={FileWarning} tone="warn" title={<code>{shortPath(path)}</code>}>
            {sessions.map(link)}
          </Row>
        ))}
      </Rows>
    </Dialog>
  )
}
