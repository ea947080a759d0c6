import { ArrowRight, Check, Lock, LockOpen, Mail, Plus, StickyNote, Trash2 } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ClaimStatus } from '../../src-main/team/status.ts'
import {
  type Action,
  Badge,
  Button,
  call,
  Dialog,
  duration,
  Field,
  IconButton,
  Menu,
  Notice,
  openDialog,
  Prose,
  Row,
  Rows,
  Section,
  shortPath,
  TextArea,
  TextInput,
  Time,
  toast,
  useDraft,
  useQuery,
  withCode,
} from '../kit/index.ts'
import type { InstanceProps } from './status.tsx'

interface AskProps {
  /** The key of its draft. */
  draft: string
  title: string
  description: string
  label: string
  verb: string
  oneLine?: boolean
  run(text: string): Promise<unknown>
}

function Ask({ title, description, label, verb, oneLine, draft, run }: AskProps): ReactNode {
  const [text, setText] = useDraft(draft, '')
  const Input = oneLine ? TextInput : TextArea
  return (
    <Dialog
      title={title}
      description={description}
      submit={{
        label: verb,
        disabled: !text.trim() && 'Type something first.',
        run: () => run(text).then(() => setText()),
      }}
    >
      <Field label={label} name={oneLine ? 'target' : 'text'}>
        <Input value={text} onChange={setText} />
      </Field>
    </Dialog>
  )
}

/** A section that the person can add to, and that takes one line while it is empty. */
function Holding({
  title,
  none,
  ask,
  notice,
  children,
}: {
  title: string
  none: string
  ask: AskProps
  notice?: ReactNode
  children: ReactNode[]
}): ReactNode {
  const add = (
    <Button variant="quiet" icon={Plus} onClick={() => openDialog(() => <Ask {...ask} />)}>
      {ask.verb}
    </Button>
  )
  return (
    <Section title={title} hint={children.length || none} actions={add}>
      {children.length > 0 && <Rows limit={10}>{children}</Rows>}
      {notice}
    </Section>
  )
}

/** The core reads a relative target from the caller's folder, and the window has none. */
const targetIn = (folder: string, target: string): string =>
  /^(task:|~?[\\/]|[a-z]:[\\/])/i.test(target) ? target : `${folder}/${target}`

export function Claims({ instance, status }: InstanceProps): ReactNode {
  const { id, project, cwd, state, relief } = instance
  const others = status.instances.filter(
    (other) => other.project === project && other.id !== id && other.state !== 'replaced',
  )
  const keptBy =
    state === 'resting' ? 'it rests' : relief ? 'its relief waits' : state === 'starting' ? 'it starts' : 'it runs'

  const isUnenforced = (claim: ClaimStatus): boolean => !claim.enforced && status.claims.includes(claim)
  const unstopped = status.unstopped.filter(({ worktree }) =>
    status.claims.some((claim) => claim.holder === id && claim.worktree === worktree && !claim.enforced),
  )

  const actionsOf = ({ target }: ClaimStatus): Action[] => [
    ...others.map((other) => ({
      label: `Move to ${other.id}`,
      icon: ArrowRight,
      async run() {
        const { change } = await call('move', { target, from: id, to: other.id })
        toast(`${other.id} holds ${target}`, { undo: () => call('undo-change', { change }) })
      },
    })),
    {
      label: 'Break the claim',
      icon: LockOpen,
      danger: true,
      async run() {
        const { change } = await call('break', { target, from: id })
        toast(`Broke the claim on ${target}`, { undo: () => call('undo-change', { change }) })
      },
    },
  ]

  return (
    <Holding
      title="Claims"
      notice={
        unstopped.length > 0 && (
          <Notice tone="warn">
            {unstopped.map(({ worktree, who, message }) => (
              <div key={worktree + who}>
                These claims do not stop {who}. {withCode(message)}
              </div>
            ))}
          </Notice>
        )
      }
      none="None"
      ask={{
        draft: `claim:${id}`,
        title: `Claim for ${id}`,
        description: `A file, folder or glob in ${shortPath(cwd)}, or task:KEY. Other agents cannot edit what it claims.`,
        label: 'Target',
        verb: 'Claim',
        oneLine: true,
        run: (target) => call('claim', { target: targetIn(cwd, target.trim()), as: id }),
      }}
    >
      {[...status.claims, ...status.lapsed]
        .filter(({ holder }) => holder === id)
        .map((claim) => {
          const { target, worktree, from, lapsesAt } = claim
          const left = lapsesAt && lapsesAt - Date.now()
          return (
            <Row key={worktree + target} icon={Lock} title={<code>{target}</code>}>
              {worktree && worktree !== instance.worktree && <span>In {shortPath(worktree)}</span>}
              {from && <span>From {from}</span>}
              {isUnenforced(claim) && <Badge tone="warn">Not enforced</Badge>}
              {left === null ? (
                <Badge>Held while {keptBy}</Badge>
              ) : left > 0 ? (
                <Badge tone="warn">{duration(left)} left</Badge>
              ) : (
                <Badge>Lapsed</Badge>
              )}
              <Menu label={`Actions for ${target}`} actions={actionsOf(claim)} />
            </Row>
          )
        })}
    </Holding>
  )
}

export function Messages({ instance: { id, session } }: InstanceProps): ReactNode {
  const messages = useQuery('inbox', { as: id }).data ?? []
  return (
    <Holding
      title="Messages"
      none="None waits"
      ask={{
        draft: `message:${id}:${session}`,
        title: `Message to ${id}`,
        description: 'It reaches the agent at its next turn, and is kept until acknowledged.',
        label: 'Message',
        verb: 'Send',
        run: (text) => call('send', { to: id, text }),
      }}
    >
      {messages.map(({ id: message, from, text, sentAt }) => (
        <Row key={message} icon={Mail} title={<Prose>{text}</Prose>}>
          <span>
            From {from === 'person' ? 'you' : from} · <Time at={sentAt} />
          </span>
          <IconButton icon={Check} label="Acknowledge for it" onClick={() => call('ack', { ids: [message], as: id })} />
        </Row>
      ))}
    </Holding>
  )
}

export function Notes({ instance: { id, session } }: InstanceProps): ReactNode {
  const notes = useQuery('note list', { as: id }).data ?? []
  const add = (text: string): Promise<unknown> => call('note add', { text, as: id })
  async function remove(note: string): Promise<void> {
    const { change } = await call('note remove', { id: note, as: id })
    toast('Removed the note', { undo: () => call('undo-change', { change }) })
  }
  return (
    <Holding
      title="Notes"
      none="None"
      ask={{
        draft: `note:${id}:${session}`,
        title: `Note for ${id}`,
        description: 'Every successor gets it.',
        label: 'Note',
        verb: 'Add',
        run: add,
      }}
    >
      {notes.map(({ id: note, author, file, text, writtenAt }) => (
        <Row key={note} icon={StickyNote} title={<Prose>{text}</Prose>} detail={file && shortPath(file)}>
          <span>
            {author !== id && `By ${author} · `}
            <Time at={writtenAt} />
          </span>
          <IconButton icon={Trash2} label="Remove the note" onClick={() => remove(note)} />
        </Row>
      ))}
    </Holding>
  )
}
