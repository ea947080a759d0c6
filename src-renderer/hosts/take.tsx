import { type ReactNode, useState } from 'react'
import {
  Button,
  call,
  Dialog,
  desktop,
  Failure,
  Loading,
  Notice,
  openSession,
  RadioChoice,
  shortPath,
  useQuery,
} from '../kit/index.ts'
import { HostField, SettingsChoice, showMoved, useMove } from './parts.tsx'

export function TakeDialog(): ReactNode {
  const [typed, setTyped] = useState('')
  // A connection is made only on the person's word, and never for a name half typed.
  const [asked, setAsked] = useState<string>()
  const [picked, setPicked] = useState<string>()
  const [cwd, setCwd] = useState<string>()
  const [withSettings, setWithSettings] = useState(false)
  const { bar, move } = useMove()
  const host = typed.trim()
  const listing = useQuery('host-sessions', asked === host ? { host } : null, { live: false, keep: false })
  const sessions = (listing.data ?? []).toSorted((a, b) => Number(b.arrived) - Number(a.arrived))
  const session = (sessions.find(({ id }) => id === picked) ?? sessions[0])?.id

  function look(): false {
    if (asked === host) listing.reload()
    setAsked(host)
    return false
  }
  async function take(): Promise<void> {
    const input = { host, session, cwd, withSettings }
    const moved = await move(`Take it from ${host}?`, 'Take', (options) => call('take', input, options))
    openSession(moved.session)
    showMoved(`Taken from ${host}`, moved)
  }
  const chooseFolder = async (): Promise<void> =>
    setCwd((await desktop('pickFolder', { title: 'Choose the folder for this session', defaultPath: cwd })) ?? cwd)

  return (
    <Dialog
      title="Take from a host"
      description="It comes over SSH, with its work, claims and notes."
      submit={
        session ? { label: 'Preview', run: take } : { label: 'Connect', disabled: !host && 'Name a host.', run: look }
      }
      actions={bar || (session && <Button onClick={chooseFolder}>{cwd ? shortPath(cwd) : 'Choose folder…'}</Button>)}
    >
      <HostField value={typed} onChange={setTyped} />
      {listing.asking && <Loading label={`Asking ${host}…`} />}
      {!listing.asking && listing.error && <Failure error={listing.error} />}
      {listing.data?.length === 0 && <Notice>{`${host} has no session to take.`}</Notice>}
      {session && (
        <>
          <RadioChoice
            label="Session"
            value={session}
            options={sessions.map(({ id, title, detail }) => ({ value: id, label: title, hint: detail }))}
            onChange={setPicked}
          />
          <SettingsChoice value={withSettings} onChange={setWithSettings} />
        </>
      )}
    </Dialog>
  )
}
