import { Copy, History, MessageSquare, Pin, PinOff, Trash2, Undo2, Upload } from 'lucide-react'
import type { ReactNode } from 'react'
import type { CheckpointContents } from '../../src-main/checkpoints/contents.ts'
import { openExport } from '../capsule/export-dialog.tsx'
import { openRestore } from '../install/restore.tsx'
import { undoAndReport } from '../install/result.tsx'
import {
  type Action,
  agentName,
  Button,
  bytes,
  call,
  dateTime,
  desktop,
  Facts,
  formatCount,
  IconButton,
  Loaded,
  Menu,
  Notice,
  openSession,
  Page,
  Pane,
  Prose,
  Section,
  shortPath,
  Time,
  useOffer,
  useQuery,
} from '../kit/index.ts'
import { forget } from './actions.ts'
import { displayTitle, type Listed, reasonLabels } from './words.ts'
import { UncommittedWork } from './work.tsx'

const roles: Partial<Record<CheckpointContents['files'][number]['role'], string>> = {
  subagent: 'subagent file',
  side: 'side file',
  task: 'task file',
  plan: 'plan',
  memory: 'memory file',
}

function holdingsText({ instance, claims, notes, messages }: NonNullable<CheckpointContents['holdings']>): string {
  const held = Object.entries({ claim: claims.length, note: notes, message: messages }).filter(
    ([, number]) => number > 0,
  )
  return [instance, ...held.map(([noun, number]) => formatCount(number, noun))].join(' · ')
}

function Holds({
  contents: { checkpoint, git, files, holdings, lastInstruction, diff },
}: {
  contents: CheckpointContents
}): ReactNode {
  const session = files.flatMap(({ role, files, bytes: size }) =>
    role === 'transcript' ? `Transcript (${bytes(size)})` : roles[role] ? formatCount(files, roles[role]) : [],
  )
  const commit = git?.head && <span className="mono">{git.head.slice(0, 8)}</span>
  return (
    <>
      <Facts
        facts={{
          Taken: `${dateTime(checkpoint.takenAt)} · ${reasonLabels[checkpoint.reason]}`,
          On: checkpoint.origin ?? 'This machine',
          Agent: agentName(checkpoint.agent),
          Folder: shortPath(checkpoint.cwd),
          Commit: commit && (
            <>
              {commit} on {git.branch ?? 'no branch'}
              {git.unpushed > 0 && `, with ${formatCount(git.unpushed, 'unpushed commit')}`}
            </>
          ),
          Holds: session.join(', '),
          Instance: holdings && holdingsText(holdings),
          Size: <span title={`It added ${bytes(checkpoint.bytesWritten)} to the disk`}>{bytes(checkpoint.bytes)}</span>,
        }}
      />
      {lastInstruction && (
        <Section title="Latest instruction">
          <Prose>{lastInstruction}</Prose>
        </Section>
      )}
      <Section title="Uncommitted work" hint={diff.files > 0 && formatCount(diff.files, 'file')}>
        <UncommittedWork diff={diff} />
      </Section>
    </>
  )
}

export function Detail({ checkpoint }: { checkpoint: Listed }): ReactNode {
  const { id, session, title, agent, pinned, lostNext } = checkpoint
  const contents = useQuery('checkpoints show', { checkpoint: id }, { live: false })
  const restored = useQuery('restore list', {}).data?.find((restore) => restore.checkpoint === id)
  const restorable = {
    checkpoint: id,
    own: checkpoint.origin === null,
    description: `As it was on ${dateTime(checkpoint.takenAt)}.`,
  }
  const restore: Action = {
    label: 'Restore…',
    icon: History,
    run: () => openRestore({ ...restorable, label: 'Restore' }),
  }
  const send: Action = { label: 'Export…', icon: Upload, run: () => openExport({ id, agent, title }) }
  const pin = {
    label: pinned ? 'Unpin' : 'Pin',
    icon: pinned ? PinOff : Pin,
    run: () => call(pinned ? 'checkpoints unpin' : 'checkpoints pin', { checkpoint: id }),
  }
  const more: Action[] = [
    { label: 'Open session', icon: MessageSquare, run: () => openSession(session) },
    { label: 'Copy its id', icon: Copy, run: () => desktop('copy', { text: id }) },
    { label: 'Forget session…', icon: Trash2, danger: true, run: () => forget(session, title) },
  ]
  useOffer(displayTitle(checkpoint), [restore, send, pin, ...more])
  return (
    <Pane
      title={displayTitle(checkpoint)}
      actions={
        <>
          <Menu label="More actions" actions={more} />
          <IconButton icon={pin.icon} label={pin.label} onClick={pin.run} />
          <Button onClick={send.run}>{send.label}</Button>
          <Button variant="primary" onClick={restore.run}>
            {restore.label}
          </Button>
        </>
      }
    >
      <Page label="Checkpoint">
        {lostNext && (
          <Notice
            tone="warn"
            title={lostNext === 'work' ? 'Work vanished after this' : 'The transcript shrank after this'}
          >
            This checkpoint may be the only copy, so Baton does not thin it out.
          </Notice>
        )}
        {restored && (
          <Notice
            icon={Undo2}
            actions={<Button onClick={() => undoAndReport(restored.id, 'restore')}>Undo restore</Button>}
          >
            Restored <Time at={restored.at} />.
          </Notice>
        )}
        <Loaded query={contents}>{(data) => <Holds contents={data} />}</Loaded>
      </Page>
    </Pane>
  )
}
