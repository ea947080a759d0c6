import { Command } from 'cmdk'
import { MessagesSquare, User } from 'lucide-react'
import { Dialog } from 'radix-ui'
import { type ReactNode, useState } from 'react'
import {
  type Action,
  attempt,
  baseName,
  Modal,
  navigate,
  openSession,
  ShortcutKeys,
  useOffered,
  useQuery,
} from '../kit/index.ts'

type Entry = Action & { id?: string; aside?: string }

const mostPlaces = 6

/** Instances and recent sessions, to jump to by name. */
function usePlaces(): Record<string, Entry[]> {
  const instances = useQuery('status', {}).data?.instances ?? []
  const sessions = useQuery('sessions', { limit: 200, cached: true }).data ?? []
  return {
    Instances: instances
      .filter(({ successor }) => !successor)
      .map(({ id, cwd }) => ({
        label: id,
        aside: baseName(cwd),
        icon: User,
        run: () => navigate({ screen: 'team', id }),
      })),
    'Recent sessions': sessions.map(({ id, title, cwd }) => ({
      id,
      label: title ?? 'Untitled',
      aside: baseName(cwd),
      icon: MessagesSquare,
      run: () => openSession(id),
    })),
  }
}

export function Palette({ commands, close }: { commands: Action[]; close(): void }): ReactNode {
  const { subject, actions } = useOffered()
  const places = usePlaces()
  const [typed, setTyped] = useState('')
  const words = typed.toLowerCase().split(' ').filter(Boolean)
  const fits = ({ label, aside = '' }: Entry): boolean =>
    words.every((word) => `${label} ${aside}`.toLowerCase().includes(word))

  const item = ({ label, id = label, aside, icon: Icon, shortcut, run }: Entry): ReactNode => (
    <Command.Item
      key={id}
      value={id}
      className="menu-item"
      onSelect={() => {
        close()
        void attempt(run)
      }}
    >
      {Icon && <Icon />}
      <span className="grow truncate">{label}</span>
      {shortcut ? <ShortcutKeys shortcut={shortcut} /> : <small>{aside}</small>}
    </Command.Item>
  )
  const group = (heading: string, entries: Entry[]): ReactNode =>
    entries.length > 0 && (
      <Command.Group key={heading} heading={heading}>
        {entries.map(item)}
      </Command.Group>
    )

  return (
    <Modal light className="palette">
      <Dialog.Title className="unseen">Command palette</Dialog.Title>
      <Command label="Command" loop shouldFilter={false} vimBindings={false}>
        <Command.Input placeholder="Type a command, an instance or a session" value={typed} onValueChange={setTyped} />
        <Command.List>
          <Command.Empty>Nothing matches.</Command.Empty>
          {group(subject, actions.filter(fits))}
          {group('Baton', commands.filter(fits))}
          {words.length > 0 &&
            Object.entries(places).map(([heading, entries]) =>
              group(heading, entries.filter(fits).slice(0, mostPlaces)),
            )}
        </Command.List>
      </Command>
    </Modal>
  )
}
