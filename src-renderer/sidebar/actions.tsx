import { Copy, PanelLeftClose, PanelLeftOpen } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
import type { SidebarResult } from '../../src-main/sidebar/register.ts'
import {
  type Action,
  Choice,
  CopyLine,
  call,
  count,
  Dialog,
  desktop,
  openDialog,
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
      <Choice label="Folder" value={folder} options={options} onChange={setFolder} />
    </Dialog>
  )
}

export function report({ sessions, undo }: SidebarResult): void {
  const changed = sessions.filter((session) => session.changed)
  const [first] = changed.length > 0 ? changed : sessions
  if (!first) return
  const { message, official } = first
  if (undo !== null) {
    const many = `${count(changed.length, 'session')} changed. The app shows that after you quit and restart it.`
    toast(changed.length > 1 ? many : message, { undo: () => call('sidebar undo', { change: undo }) })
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

export async function change(name: Change, sessions: string[], folder?: string): Promise<void> {
  const result = await call(name, { sessions, folder, yes: true })
  if (result.reason !== 'unclear') return report(result)
  openDialog(() => <ChooseFolder choices={result.choices} choose={(chosen) => change(name, sessions, chosen)} />)
}

async function copyOfficial(id: string): Promise<void> {
  await desktop('copy', { text: `claude --desktop --resume ${id}` })
  toast('Copied. Run it in a terminal to open the session in the app at once.')
}

export function useSidebarActions({ id, agent, consulted }: Session): Action[] {
  const status = useQuery('sidebar status', agent === 'claude-code' && !consulted ? {} : null).data
  if (!status?.app) return []
  const listed = status.listed.includes(id)
  return [
    listed
      ? { label: 'Unregister from the Claude app', icon: PanelLeftClose, run: () => change('sidebar unregister', [id]) }
      : { label: 'Register in the Claude app', icon: PanelLeftOpen, run: () => change('sidebar register', [id]) },
    { label: 'Copy “claude --desktop --resume”', icon: Copy, run: () => copyOfficial(id) },
  ]
}
