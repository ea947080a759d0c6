import { EyeOff, ScrollText } from 'lucide-react'
import type { ReactNode } from 'react'
import type { BoardRow } from '../../src-main/board/board.ts'
import { ActionButton, agentName, Button, Notice, navigate, openSession, Prose, useQuery } from '../kit/index.ts'
import { looks } from './looks.ts'
import { terminalAction } from './terminal.tsx'

/** What a session waits for, in full, while the person can answer it in its terminal. */
export function Waiting({ session, linked }: { session: string | null; linked?: boolean }): ReactNode {
  const row = useQuery('board', { cached: true }).data?.rows.find((one) => session && one.session === session)
  if (!session || !row?.waits.some(({ relief }) => relief === null)) return null
  const [icon, tone] = looks[row.state]
  return (
    <Notice
      icon={icon}
      tone={tone}
      title={row.label}
      actions={
        <>
          {linked && (
            <Button icon={ScrollText} onClick={() => openSession(session, 'end')}>
              Transcript
            </Button>
          )}
          {row.state !== 'killed' && <ActionButton action={terminalAction(session)} />}
        </>
      }
    >
      {row.words && <Prose>{row.words}</Prose>}
    </Notice>
  )
}

export function UnseenPrompts({ rows }: { rows: BoardRow[] }): ReactNode {
  const names = new Set(rows.filter(({ promptsUnseen }) => promptsUnseen).map(({ agent }) => agentName(agent)))
  if (names.size === 0) return null
  return (
    <div className="board-notice">
      <Notice
        icon={EyeOff}
        actions={<Button onClick={() => navigate({ screen: 'settings', id: 'agents' })}>Set up</Button>}
      >
        Without set-up, Baton cannot see the permission prompts of {new Intl.ListFormat('en-GB').format(names)}. An
        agent that waits at one shows as working.
      </Notice>
    </div>
  )
}
