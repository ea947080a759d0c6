import type { ReactNode } from 'react'
import { type Action, Dialog, Row, Rows, Section, ShortcutKeys, useOffered } from '../kit/index.ts'

const listKeys = [{ label: 'Move in a list', shortcut: '↑ ↓ or J K' }]

export function Shortcuts({ commands }: { commands: Action[] }): ReactNode {
  const { subject, actions } = useOffered()
  return (
    <Dialog title="Keyboard shortcuts">
      <Group title={subject} actions={actions} />
      <Group title="Anywhere" actions={[...listKeys, ...commands]} />
    </Dialog>
  )
}

function Group({ title, actions }: { title: string; actions: Pick<Action, 'label' | 'shortcut'>[] }): ReactNode {
  const rows = actions.flatMap(({ label, shortcut }) =>
    shortcut ? (
      <Row key={label} title={label}>
        <ShortcutKeys shortcut={shortcut} />
      </Row>
    ) : (
      []
    ),
  )
  return (
    rows.length > 0 && (
      <Section title={title}>
        <Rows>{rows}</Rows>
      </Section>
    )
  )
}
