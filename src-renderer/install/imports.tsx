import { BookOpen, PackageOpen } from 'lucide-react'
import type { ReactNode } from 'react'
import {
  agentName,
  Badge,
  Button,
  Loaded,
  Notice,
  Row,
  Rows,
  Section,
  shortPath,
  Time,
  useQuery,
} from '../kit/index.ts'
import { undoAndReport } from './result.tsx'

const shown = 100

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
              {imports.slice(0, shown).map(({ id, title, agent, sender, cwd, route, state, at, expired }) => (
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
                  {state === 'undone' || expired ? (
                    <Badge>{expired ? 'Too old to undo' : 'Undone'}</Badge>
                  ) : (
                    <Button onClick={() => undoAndReport(id, 'import')}>Undo</Button>
                  )}
                </Row>
              ))}
            </Rows>
          )
        }
      </Loaded>
    </Section>
  )
}
