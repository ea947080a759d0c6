import { FileWarning, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Overlap } from '../../src-main/team/overlaps.ts'
import {
  Button,
  baseName,
  call,
  IconButton,
  Notice,
  navigate,
  Row,
  Rows,
  Section,
  shortPath,
  toast,
  useQuery,
  useScreen,
} from '../kit/index.ts'

const keyOf = ({ path, sessions }: Overlap): string => [path, ...sessions].join('\n')

const useUnclaimed = (): Overlap[] => useQuery('overlaps', {}).data?.filter(({ claimed }) => !claimed) ?? []

/** Points to the board from the other screens. */
export function OverlapsBanner(): ReactNode {
  const screen = useScreen()
  const [dismissed, setDismissed] = useState<string[]>([])
  const all = useUnclaimed()
  const overlaps = all.filter((overlap) => !dismissed.includes(keyOf(overlap)))
  if (!overlaps[0] || screen === 'team') return null
  const files = overlaps.length === 1 ? baseName(overlaps[0].path) : `${overlaps.length} of the same files`
  return (
    <Notice
      tone="warn"
      actions={
        <>
          <Button onClick={() => navigate({ screen: 'team' })}>Show</Button>
          <IconButton icon={X} label="Dismiss" onClick={() => setDismissed(all.map(keyOf))} />
        </>
      }
    >
      Running sessions changed {files}, and none has a claim.
    </Notice>
  )
}

async function claimFor(
  { target, acrossWorktrees }: Overlap,
  { session, file }: Overlap['editors'][number],
): Promise<void> {
  const { holder } = await call('claim', { target: file, as: session, allWorktrees: acrossWorktrees })
  toast(`${holder} claims ${target}`, {
    undo: () => call('release', { target: file, as: holder, allWorktrees: acrossWorktrees }),
  })
}

export function Overlaps(): ReactNode {
  const overlaps = useUnclaimed()
  if (overlaps.length === 0) return null
  return (
    <div className="overlaps">
      <Section title="Overlaps" hint="Several running sessions changed these files. A claim lets only one go on">
        <Rows limit={3}>
          {overlaps.map((overlap) => (
            <Row
              key={overlap.path}
              icon={FileWarning}
              tone="warn"
              title={<code>{overlap.target}</code>}
              detail={overlap.acrossWorktrees ? 'In different worktrees' : shortPath(overlap.path)}
            >
              {overlap.editors.map((editor) => (
                <Button key={editor.session} title={editor.name} onClick={() => claimFor(overlap, editor)}>
                  <span className="truncate editor">Claim for {editor.title ?? editor.name}</span>
                </Button>
              ))}
            </Row>
          ))}
        </Rows>
      </Section>
    </div>
  )
}
