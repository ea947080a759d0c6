import { Server } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { type Action, call, Dialog, Field, navigate, openDialog, TextInput } from '../kit/index.ts'
import { HostField, SettingsChoice, showMoved, useHosts, useMove } from './parts.tsx'

function PassDialog({ session, suggested }: { session: string; suggested: string }): ReactNode {
  const [typed, setTyped] = useState(suggested)
  const [folder, setFolder] = useState('')
  const [withSettings, setWithSettings] = useState(false)
  const { bar, move } = useMove()
  const host = typed.trim()
  async function run(): Promise<void> {
    const input = { session, host, cwd: folder.trim() || undefined, withSettings }
    const moved = await move(`Hand over to ${host}?`, 'Hand over', (options) => call('pass', input, options))
    if (!('host' in moved)) return
    if (moved.relief) navigate({ screen: 'reliefs', id: moved.relief })
    // The line that Baton itself runs is too long to read, so the person gets the host's own.
    const reason = `${moved.reason ?? ''} To resume it, run this on ${host}.`
    showMoved(`Handed over to ${host}`, { ...moved, reason, line: moved.line && `baton resume ${moved.session}` })
  }
  return (
    <Dialog
      title="Hand over to a host"
      description="It moves over SSH, with its work, claims and notes."
      submit={{ label: 'Preview', disabled: !host && 'Name a host.', run }}
      actions={bar}
    >
      <HostField value={typed} onChange={setTyped} />
      <Field label="Folder on the host">
        <TextInput placeholder="Its clone of this project" value={folder} onChange={setFolder} />
      </Field>
      <SettingsChoice value={withSettings} onChange={setWithSettings} />
    </Dialog>
  )
}

export const passTo = (session: string, label: string, host = ''): Action => ({
  label,
  icon: Server,
  run: () => openDialog(() => <PassDialog session={session} suggested={host} />),
})

const mostInMenu = 5

/** The hosts that a session, or an instance, can be handed to. */
export function useHostActions(session: string): Action[] {
  const hosts = useHosts().slice(0, mostInMenu)
  return [
    ...hosts.map((host) => passTo(session, `On ${host}…`, host)),
    passTo(session, hosts.length > 0 ? 'On another host…' : 'On an SSH host…'),
  ]
}
