import { Command } from 'cmdk'
import { MessagesSquare, User } from 'lucide-react'
import { Dialog } from 'radix-ui'
import { type ReactNode, useState } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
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

const sessionEntry = ({ id, title, cwd }: Pick<Session, 'id' | 'title' | 'cwd'>): Entry => ({
  id,
  label: title ?? 'Untitled',
  aside: baseName(cwd),
  icon: MessagesSquare,
  run: () => openSession(id),
})

/** Instances and sessions, to jump to by name. Recent sessions need no search, and so show at once. */
function usePlaces(phrase: string, fits: (entry: Entry) => boolean): Record<string, Entry[]> {
  const instances = useQuery('status', {}).data?.instances ?? []
  const recent = useQuery('sessions', { limit: 200, cached: true }).data ?? []
  const search = { phrase, titles: true, limit: mostPlaces, cached: true }
  const hits = useQuery('search', phrase ? search : null, { live: false }).data ?? []
  const found = hits.map((hit) => sessionEntry({ ...hit, id: hit.session }))
  const sessions = recent
    .map(sessionEntry)
    .filter(fits)
    .toSpliced(mostPlaces / 2, 0, ...found)
  return {
    Instances: instances
      .filter(({ successor }) => !successor)
      .map(({ id, cwd }) => ({
        label: id,
        aside: baseName(cwd),
        icon: User,
        run: () => navigate({ screen: 'team', id }),
      }))
      .filter(fits),
    Sessions: sessions.filter(({ id }, index) => sessions.findIndex((other) => other.id === id) === index),
  }
}

export function Palette({ commands, close }: { commands: Action[]; close(): void }): ReactNode {
  const { subject, actions } = useOffered()
  const [typed, setTyped] = useState('')
  const words = typed.toLowerCase().split(' ').filter(Boolean)
  const fits = ({ label, aside = '' }: Entry): boolean =>
    words.every((word) => `${label} ${aside}`.toLowerCase().includes(word))
  const places = usePlaces(typed.trim(), fits)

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
        <Command.Input
          maxLength={2000}
          placeholder="Type a command, an instance or a session"
          value={typed}
          onValueChange={setTyped}
        />
        <Command.List>
          <Command.Empty>Nothing matches.</Command.Empty>
          {group(subject, actions.filter(fits))}
          {group('Baton', commands.filter(fits))}
          {words.length > 0 &&
            Object.entries(places).map(([heading, entries]) => group(heading, entries.slice(0, mostPlaces)))}
        </Command.List>
      </Command>
    </Modal>
  )
}
