import { Archive } from 'lucide-react'
import type { ReactNode } from 'react'
import type { AgentId } from '../../src-main/agents/agent.ts'
import {
  agentName,
  Button,
  baseName,
  bytes,
  CopyLine,
  call,
  Dialog,
  desktop,
  formatCount,
  Notice,
  openDialog,
  shortPath,
  toast,
  useQuery,
} from '../kit/index.ts'

/** Asks where a folder is now, and points all its sessions there. Tells whether the person chose one. */
export async function askForNewFolder(from: string): Promise<boolean> {
  const chosen = await desktop('pickFolder', { title: `Where is ${baseName(from)} now?` })
  if (!chosen) return false
  const { sessions, to, repairs } = await call('relocate', { from, to: chosen })
  toast(`Pointed ${formatCount(sessions, 'session')} to ${shortPath(to)}`, { undo: () => call('relocate undo', {}) })
  if (repairs.length > 0)
    openDialog(() => (
      <Dialog
        title="Repair its worktrees"
        description="Git still looks for them in the old folder. Run this in a terminal:"
      >
        <CopyLine label="Command" text={repairs.join('\n')} />
      </Dialog>
    ))
  return true
}

interface LocationNoticeProps {
  agent: AgentId
  cwd: string
  kept: boolean
  folderIsGone: boolean
}

export function LocationNotice({ agent, cwd, kept, folderIsGone }: LocationNoticeProps): ReactNode {
  return (
    <>
      {kept && (
        <Notice icon={Archive} title={`${agentName(agent)} deleted this session`}>
          Baton kept a copy. Resume puts it back, and changes no file of the project.
        </Notice>
      )}
      {folderIsGone && (
        <Notice title="Its folder is gone" actions={<Button onClick={() => askForNewFolder(cwd)}>Locate</Button>}>
          If the project moved, show Baton where. All its sessions follow.
        </Notice>
      )}
    </>
  )
}

/** The count is right only once every session has been read. */
export function KeepOffer(): ReactNode {
  const status = useQuery('index status', {}).data
  return status && !status.indexing && <Offer />
}

function Offer(): ReactNode {
  const { data: offer, reload } = useQuery('keep-offer', {}, { live: false })
  if (!offer) return null
  const { sessions, expiring } = offer

  async function keep(): Promise<void> {
    const { sessions: kept, bytesWritten, failed } = await call('keep', { yes: true })
    const [failure] = failed
    const left = failure ? ` ${failed.length} could not be kept: ${failure.message}` : ''
    toast(`Kept ${formatCount(kept, 'session')} in ${bytes(bytesWritten)}.${left}`)
    reload()
  }

  return (
    <section className="keep-offer" aria-label="Keep your history">
      <small>
        <strong>
          {expiring > 0
            ? `${formatCount(expiring, 'session')} will be deleted within a week.`
            : 'Some agents delete old sessions.'}
        </strong>{' '}
        Baton can keep a copy of {formatCount(sessions, 'session')}, {bytes(offer.bytes)} before compression.
      </small>
      <div className="inline">
        <Button icon={Archive} onClick={keep}>
          Keep them
        </Button>
        <Button variant="quiet" onClick={() => call('keep-offer', { decline: true }).then(reload)}>
          No, thanks
        </Button>
      </div>
    </section>
  )
}
