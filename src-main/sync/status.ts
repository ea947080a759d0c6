import type { Baton } from '../catalog/baton.ts'
import type { Store } from '../store/store.ts'
import { count } from '../system/text.ts'
import { findKnownSession } from '../team/sessions.ts'
import { type Device, listDevices } from './devices.ts'
import { listSyncFaults } from './faults.ts'
import { idOfCode } from './keys.ts'
import { listNotSending, listSyncedProjects, type SyncedProject } from './projects.ts'
import { isWaiting, listIncoming } from './tables/offers.ts'
import { listHeads } from './tables/outboxes.ts'
import { listNewestSent } from './tables/sent.ts'
import { readState } from './tables/state.ts'
import { isSettled, listHolders, listLastTakes, listTakenSessions } from './tables/turns.ts'
import { nameOfTarget } from './transport/transport.ts'

/** The newest checkpoint that this machine offers of a session, to its own devices or to one device. */
export interface Outgoing {
  id: string
  session: string
  title: string | null
  project: string
  /** `acknowledged`: the device that it is addressed to has seen it. */
  state: 'queued' | 'sent' | 'acknowledged' | 'taken'
  /** Who took it, else who it is addressed to. */
  device: string | null
  /** The code of the device that it is addressed to. */
  to: string | null
  expiresAt: number | null
}

/** A session of this machine's that is held elsewhere: instead of here, or as well after a double take. */
export interface Away {
  session: string
  heldBy: string[]
  doubleTake: boolean
}

export interface SyncStatus {
  target: string | null
  /** Whether the store lets only one of several takers win. */
  oneWinner: boolean
  summary: string
  faults: string[]
  devices: Device[]
  /** Ids of devices that have added this one, and that are not paired here. */
  strangers: string[]
  projects: SyncedProject[]
  /** The person's other devices that have no project turned on. */
  notSending: string[]
  outgoing: Outgoing[]
  away: Away[]
}

function outgoingOf(store: Store, devices: Device[]): Outgoing[] {
  return listNewestSent(store).map(({ offer, expiresAt, published, acknowledged }) => {
    const { id, session, nativeId, title, project, turn, to } = offer
    const taker = listLastTakes(store, session).find((take) => take.turn > turn && take.state === 'theirs')?.name
    const state = taker ? 'taken' : acknowledged ? 'acknowledged' : published ? 'sent' : 'queued'
    const device = taker ?? devices.find(({ code }) => code === to)?.name ?? null
    return { id, session: nativeId, title, project: project.name, state, device, to, expiresAt }
  })
}

function awayOf(store: Store): Away[] {
  return listTakenSessions(store).flatMap((session) => {
    const heldBy = listHolders(store, session)
    const doubleTake = listLastTakes(store, session).filter(isSettled).length > 1
    return heldBy.length > 0
      ? { session: findKnownSession(store, session)?.nativeId ?? session, heldBy, doubleTake }
      : []
  })
}

export function readSyncStatus({ store }: Baton): SyncStatus {
  const state = readState(store)
  const target = state?.target ? nameOfTarget(state.target) : null
  const devices = listDevices(store)
  const projects = listSyncedProjects(store)
  const outgoing = outgoingOf(store, devices)
  const queued = outgoing.filter((one) => one.state === 'queued').length
  const waiting = listIncoming(store).filter(isWaiting).length
  const parts = [
    count(devices.length, 'paired device'),
    `${count(projects.length, 'project')} turned on`,
    ...(queued > 0 ? [`${queued} queued`] : []),
    ...(waiting > 0 ? [`${waiting} waiting`] : []),
  ]
  const strangers = new Set(listHeads(store).flatMap(({ verdict, device }) => (verdict === 'stranger' && device) || []))
  return {
    target,
    oneWinner: Boolean(target && state?.oneWinner),
    summary: target ? `Syncing through ${target}: ${parts.join(', ')}.` : 'Sync is off.',
    faults: listSyncFaults(store),
    notSending: listNotSending(store),
    strangers: [...strangers].map(idOfCode),
    ...{ devices, projects, outgoing, away: awayOf(store) },
  }
}
