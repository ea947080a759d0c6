import { randomBytes } from 'node:crypto'
import { hostname } from 'node:os'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { codeOfSecret, idOfCode, newSecret, readCode } from './keys.ts'
import { clearOffers } from './tables/offers.ts'
import { clearHeads, rotateKey } from './tables/outboxes.ts'
import { createState, markDue, readState, type SyncState, updateState } from './tables/state.ts'

export interface Device {
  id: string
  code: string
  name: string
  /** Someone else's: it reads only what is addressed to it, and its checkpoints are taken only when named. */
  teammate: boolean
  /** When this machine last found something new from it. */
  seenAt: number | null
}

export const newOutbox = (): string => randomBytes(16).toString('hex')

/** `BATON_DEVICE` holds a device's secret, then the codes of the devices that it is paired with. */
function readVariable(value: string): { secret: string; peers: string[] } {
  const [secret = '', ...rest] = value.replace(/[\s"']/g, '').split(',')
  try {
    codeOfSecret(secret)
    return { secret: secret.toUpperCase(), peers: rest.map(checkedCode) }
  } catch {
    throw new Refusal('bad-device', 'BATON_DEVICE is cut short or altered. `baton device create` prints a new one.')
  }
}

/** This device's code. Its key is made at first need, unless `BATON_DEVICE` gives one. */
export function ensureOwnCode(store: Store): string {
  const variable = store.machine.env.BATON_DEVICE
  const given = variable ? readVariable(variable) : undefined
  const isCurrent = (secret?: string): boolean => secret !== undefined && secret === (given?.secret ?? secret)
  if (!isCurrent(readState(store)?.secret)) {
    store.write(() => {
      if (!isCurrent(readState(store)?.secret)) adoptSecret(store, given)
    })
  }
  return (readState(store) as SyncState).code
}

/** A variable's key is stored, so that hooks which run without the variable are the same device. */
function adoptSecret(store: Store, given?: { secret: string; peers: string[] }): void {
  const state = readState(store)
  if (state && !state.fromVariable && listDevices(store).length > 0) {
    throw new Refusal(
      'other-device',
      'BATON_DEVICE names another device than the one this machine is paired as. Unset it, or set BATON_HOME too.',
    )
  }
  const secret = given?.secret ?? newSecret()
  const identity = { secret, code: codeOfSecret(secret), fromVariable: Number(Boolean(given)), outbox: newOutbox() }
  if (state) updateState(store, identity)
  else createState(store, identity)
  store.run('DELETE FROM sync_devices')
  for (const code of given?.peers ?? []) pair(store, code, null, false)
  rotateKey(store, 'all')
}

export function listDevices(store: Store): Device[] {
  return store
    .all<{ code: string; name: string | null; teammate: number; seenAt: number | null }>(
      'SELECT code, coalesce(label, name) AS name, teammate, seen_at AS seenAt FROM sync_devices ORDER BY rowid',
    )
    .map(({ code, name, teammate, seenAt }) => {
      const id = idOfCode(code)
      return { id, code, name: name ?? id, teammate: Boolean(teammate), seenAt }
    })
}

/** Keeps the name that a device calls itself. Only a head that `isNew` counts as a later sign of it. */
export function noteDeviceSeen(store: Store, code: string, name: string, isNew: boolean): void {
  const sql =
    'UPDATE sync_devices SET name = @name, seen_at = iif(@isNew, @now, coalesce(seen_at, @now)) WHERE code = @code'
  store.run(sql, { code, name, isNew: Number(isNew), now: store.machine.now() })
}

export const listPairedCodes = (store: Store): string[] => listDevices(store).map(({ code }) => code)

/** The devices that read the main outbox. */
export const listOwnCodes = (store: Store): string[] =>
  listDevices(store).flatMap(({ code, teammate }) => (teammate ? [] : code))

export const isTeammate = (store: Store, code: string | null): boolean =>
  listDevices(store).some((device) => device.code === code && device.teammate)

export const ownName = (): string => hostname().replace(/\.local$/, '')

export function describeSelf(store: Store): Pick<Device, 'id' | 'code' | 'name'> {
  const code = ensureOwnCode(store)
  return { id: idOfCode(code), code, name: ownName() }
}

/** By its name, its id or its code. */
export function findDevice(store: Store, name: string): Device {
  const code = readCode(name)
  const [found, other] = listDevices(store).filter(
    (device) => device.code === code || device.id === name || device.name.toLowerCase() === name.toLowerCase(),
  )
  if (!found) throw new Refusal('no-device', `No paired device is called "${name}". \`baton device show\` lists them.`)
  if (other) throw new Refusal('ambiguous', `Several devices are called "${name}". Give an id, such as ${found.id}.`)
  return found
}

function checkedCode(text: string): string {
  const code = readCode(text)
  if (code) return code
  throw new Refusal(
    'bad-code',
    'That is not a whole device code, or it has a typing mistake. Copy it again from the other device.',
    { field: 'code' },
  )
}

function pair(store: Store, code: string, label: string | null, teammate: boolean): void {
  if (teammate && listOwnCodes(store).includes(code)) rotateKey(store, { addressee: null })
  store.run(
    `INSERT INTO sync_devices (code, label, teammate) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET label = coalesce(excluded.label, label), teammate = excluded.teammate`,
    ...[code, label, Number(teammate)],
  )
  // Read every head again, since this device's may have been ignored while it was not paired.
  clearHeads(store)
  markDue(store, 'head')
}

export function addDevice(store: Store, text: string, options: { name?: string; teammate?: boolean } = {}): Device {
  const code = checkedCode(text)
  if (code === ensureOwnCode(store)) {
    throw new Refusal(
      'own-code',
      "That is this device's own code. Add it on the other device, and add that one's here.",
    )
  }
  // Adding a teammate's code again, as to rename it, must not let it read everything.
  store.write(() => pair(store, code, options.name ?? null, options.teammate ?? isTeammate(store, code)))
  return findDevice(store, code)
}

/** A paired device for a container, as the value of its `BATON_DEVICE`. Its secret is not kept here. */
export function createDevice(store: Store, name: string): { device: Device; variable: string } {
  const secret = newSecret()
  const peers = listOwnCodes(store)
  const device = addDevice(store, codeOfSecret(secret), { name })
  return { device, variable: [secret, ensureOwnCode(store), ...peers].join(',') }
}

export function removeDevice(store: Store, name: string): Device {
  return store.write(() => {
    const device = findDevice(store, name)
    store.run('DELETE FROM sync_devices WHERE code = ?', device.code)
    clearOffers(store, device.code)
    clearHeads(store)
    // The removed device knows the keys of the outboxes that it read.
    if (!device.teammate) rotateKey(store, { addressee: null })
    rotateKey(store, { addressee: device.code })
    return device
  })
}
