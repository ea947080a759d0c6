import { Command } from 'cmdk'
import { Folder } from 'lucide-react'
import { Dialog } from 'radix-ui'
import { type ReactNode, useState } from 'react'
import { baseName, formatCount, Modal, shortPath, useQuery } from '../kit/index.ts'

/** Beyond these, typing narrows the list. */
const mostShown = 100

export function ProjectPicker({ onPick }: { onPick(root: string): void }): ReactNode {
  const { data: projects, error } = useQuery('projects', {}, { live: false })
  const [typed, setTyped] = useState('')
  const words = typed.toLowerCase().split(/\s+/)
  const fitting = projects?.filter(({ root }) => words.every((word) => shortPath(root).toLowerCase().includes(word)))
  return (
    <Modal light className="palette">
      <Dialog.Title className="unseen">Choose a project</Dialog.Title>
      <Command label="Project" loop shouldFilter={false} vimBindings={false}>
        <Command.Input placeholder="Type a project's name or folder" value={typed} onValueChange={setTyped} />
        <Command.List>
          <Command.Empty>{error?.message ?? (projects ? 'No project matches.' : 'Looking…')}</Command.Empty>
          {fitting?.slice(0, mostShown).map(({ root, sessions }) => (
            <Command.Item key={root} value={root} className="menu-item" onSelect={() => onPick(root)}>
              <Folder />
              <span className="grow truncate">
                {baseName(root)} <span className="muted">{shortPath(root)}</span>
              </span>
              <small>{formatCount(sessions, 'session')}</small>
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </Modal>
  )
}
