import './sync.css'
import { Laptop, RefreshCw, Send, Undo2 } from 'lucide-react'
import type { Session } from '../../src-main/catalog/session.ts'
import { type Action, call, confirm, type Feature, navigate, toast, useQuery } from '../kit/index.ts'
import { openPairing } from './pairing.tsx'
import { takeBack } from './sent.tsx'
import { SyncSettings } from './settings.tsx'

async function push(session: string, to?: string): Promise<void> {
  const ask = (preview: string): Promise<boolean> =>
    confirm({ title: 'Send it anyway?', preview, label: 'Send anyway' })
  const sent = await call('sync push', { session, to }, { confirm: ask })
  if (sent.devices === 0) {
    toast('It is in the sync store, but no device of yours is paired to take it.', {
      action: { label: 'Pair a device', run: openPairing },
    })
  } else toast(`Sent to ${sent.to ?? 'your devices'}`)
}

function useSessionActions({ id }: Session): Action[] {
  const status = useQuery('sync status', { poll: false }).data
  if (!status?.target) return []
  const away = status.away.find(({ session }) => session === id)
  if (away) return [{ label: 'Go on with it here', icon: Undo2, run: () => takeBack(id, away.heldBy) }]
  return [
    { label: 'Send to my devices', icon: Send, run: () => push(id) },
    ...status.devices.map((device) => ({
      label: `Send to ${device.name}`,
      icon: Laptop,
      run: () => push(id, device.id),
    })),
  ]
}

export const feature: Feature = {
  useSessionActions,
  settingsSections: [{ id: 'sync', title: 'Devices', icon: Laptop, order: 40, Component: SyncSettings }],
  commands: [
    { label: 'Set up sync', icon: RefreshCw, run: () => navigate({ screen: 'settings', id: 'sync' }) },
    { label: 'Pair a device', icon: Laptop, run: openPairing },
  ],
}
