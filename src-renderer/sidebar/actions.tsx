import { Copy, PanelLeftClose, PanelLeftOpen } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { InputOf } from '../../src-main/api/operations.ts'
import type { Session } from '../../src-main/catalog/session.ts'
import type { SidebarResult } from '../../src-main/sidebar/change.ts'
import {
  type Action,
  agentName,
  Button,
  Code,
  CopyLine,
  call,
  Dialog,
  desktop,
  formatCount,
  openDialog,
  RadioChoice,
  Row,
  Rows,
  shortPath,
  toast,
  useQuery,
} from '../kit/index.ts'

type Change = 'sidebar register' | 'sidebar unregister'

function ChooseFolder({ choices, choose }: { choices: string[]; choose(folder: string): unknown }): ReactNode {
  const [folder, setFolder] = useState(choices[0] ?? '')
  const options = choices.map((value) => ({ value, label: shortPath(value) }))
  return (
    <Dialog
      wide
      title="Which account does the app show?"
      description="It has one folder for each account and organisation."
      submit={{ label: 'Use this folder', run: () => choose(folder) }}
    >
      <RadioChoice label="Folder" value={folder} options={options} onChange={setFolder} />
    </Dialog>
  )
}

async function undoChange(change: number): Promise<void> {
  const { text } = await call('sidebar undo', { change })
  if (text)
    openDialog(() => (
      <Dialog title="The change was undone in part">
        <Code label="What was kept">{text}</Code>
      </Dialog>
    ))
}

function Skipped({ result: { sessions, undo }, close }: { result: SidebarResult; close(): void }): ReactNode {
  const skipped = sessions.filter(({ changed }) => !changed)
  const changed = sessions.length - skipped.length
  return (
    <Dialog
      wide
      title={`${formatCount(changed, 'session')} changed, ${skipped.length} skipped`}
      description={changed > 0 && 'The app shows that after you quit and restart it.'}
      actions={undo !== null && <Button onClick={() => undoChange(undo).then(close)}>Undo</Button>}
    >
      <Rows limit={12}>
        {skipped.map(({ id, title, message }) => (
          <Row key={id} title={title ?? id} detail={message} />
        ))}
      </Rows>
    </Dialog>
  )
}

export function report(result: SidebarResult): void {
  const { sessions, undo } = result
  const changed = sessions.filter((session) => session.changed)
  const [first] = sessions
  if (!first) return
  const { message, official } = first
  if (sessions.length > 1 && changed.length < sessions.length) {
    openDialog((close) => <Skipped result={result} close={close} />)
  } else if (undo !== null) {
    const many = `${formatCount(changed.length, 'session')} changed. The app shows that after you quit and restart it.`
    toast(changed.length > 1 ? many : message, { undo: () => undoChange(undo) })
  } else if (official) {
    openDialog(() => (
      <Dialog
        title="Not added to the sidebar"
        description={`${message} This command opens it in the app by the official route:`}
      >
        <CopyLine label="Command" text={official} />
      </Dialog>
    ))
  } else toast(message)
}

export async function change(name: Change, input: InputOf<Change>): Promise<void> {
  const result = await call(name, { ...input, yes: true })
  if (result.reason !== 'unclear') return report(result)
  openDialog(() => <ChooseFolder choices={result.choices} choose={(folder) => change(name, { ...input, folder })} />)
}

async function copyOfficial(id: string): Promise<void> {
  await desktop('copy', { text: `claude --desktop --resume ${id}` })
  toast('Copied. Run it in a terminal to open the session in the app at once.')
}

export function useSidebarActions({ id, agent, consulted }: Session): Action[] {
  const status = useQuery('sidebar status', consulted ? null : {}).data
  const inClaude = agent === 'claude-code'
  if (!status || !(inClaude ? status.app : status.agents.includes(agent))) return []
  const app = inClaude ? 'the Claude app' : `${agentName(agent)}'s apps`
  const register = {
    label: `Register in ${app}`,
    icon: PanelLeftOpen,
    run: () => change('sidebar register', { sessions: [id] }),
  }
  const unregister = {
    label: `Unregister from ${app}`,
    icon: PanelLeftClose,
    run: () => change('sidebar unregister', { sessions: [id] }),
  }
  // Only starting the agent would tell whether it lists the session.
  if (!inClaude) return [register, unregister]
  const listed = status.listed.includes(id)
  return [
    ...(listed && status.folder ? [] : [register]),
    ...(listed ? [unregister] : []),
    { label: 'Copy the command that opens it in the app', icon: Copy, run: () => copyOfficial(id) },
  ]
}
