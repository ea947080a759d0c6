import { Command } from 'cmdk'
import { Dialog } from 'radix-ui'
import type { ReactNode } from 'react'
import { type Action, attempt, Keys, Modal, useOffered } from '../kit/index.ts'

export function Palette({ commands, close }: { commands: Action[]; close(): void }): ReactNode {
  const { subject, actions } = useOffered()

  const item = ({ label, icon: Icon, shortcut, run }: Action): ReactNode => (
    <Command.Item
      key={label}
      value={label}
      className="menu-item"
      onSelect={() => {
        close()
        setTimeout(() => attempt(run))
      }}
    >
      {Icon && <Icon />}
      <span className="grow truncate">{label}</span>
      {shortcut && <Keys shortcut={shortcut} />}
    </Command.Item>
  )

  return (
    <Modal className="palette">
      <Dialog.Title className="unseen">Command palette</Dialog.Title>
      <Command label="Command" loop>
        <Command.Input placeholder="Type a command" />
        <Command.List>
          <Command.Empty>No command matches.</Command.Empty>
          {actions.length > 0 && <Command.Group heading={subject}>{actions.map(item)}</Command.Group>}
          <Command.Group heading="Baton">{commands.map(item)}</Command.Group>
        </Command.List>
      </Command>
    </Modal>
  )
}
