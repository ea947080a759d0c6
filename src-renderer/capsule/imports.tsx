import { BookOpen, PackageOpen } from 'lucide-react'
import type { ReactNode } from 'react'
import {
  agentName,
  Badge,
  Button,
  Code,
  call,
  Dialog,
  Loaded,
  Notice,
  openDialog,
  Row,
  Rows,
  Section,
  shortPath,
  Time,
  toast,
  useQuery,
} from '../kit/index.ts'

const shown = 100

export async function undoImport(id: string): Promise<void> {
  const { kept, checkpoint, text } = await call('imports undo', { id })
  if (kept.length === 0 && !checkpoint) return toast('The import was undone.')
  openDialog(() => (
    <Dialog title="The import was undone">
      <Code label="What was kept">{text}</Code>
    </Dialog>
  ))
}

export function Imports({ onImport }: { onImport(): unknown }): ReactNode {
  return (
    <Section
      title="Imports"
      hint="What was imported, received or restored"
      actions={<Button onClick={onImport}>Import a capsule…</Button>}
    >
      <Loaded query={useQuery('imports', {})}>
        {(imports) =>
          imports.length === 0 ? (
            <Notice icon={PackageOpen}>Nothing yet. Drop a capsule anywhere on this window to preview it.</Notice>
          ) : (
            <Rows>
              {imports.slice(0, shown).map(({ id, title, agent, sender, cwd, route, state, at }) => (
                <Row
                  key={id}
                  icon={route === 'consult' ? BookOpen : PackageOpen}
                  title={title ?? 'Untitled'}
                  detail={[
                    agentName(agent),
                    `from ${sender}`,
                    route === 'consult' ? 'to consult' : shortPath(cwd),
                  ].join(' · ')}
                >
                  {state === 'started' && <Badge tone="warn">Not finished</Badge>}
                  <Time at={at} />
                  {state === 'undone' ? <Badge>Undone</Badge> : <Button onClick={() => undoImport(id)}>Undo</Button>}
                </Row>
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  )
}
