import { randomBytes } from 'node:crypto'
import { hostname } from 'node:os'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { codeOfSecret, idOfCode, newSecret, readCode } from './keys.ts'
import { clearOffers } from './tables/offers.ts'
import { clearHeads, rotateKey } from './tables/outboxes.ts'
import { createState, markDue, readState, type SyncState, updateState } from './tables/state.ts'
import { readVariable, type Variable } from './variable.ts'

export interface Device {
  id: string
  code: string
  name: string
  /** Someone else's: it reads only what is addressed to it, and its checkpoints are taken only when named. */
  teammate: boolean
  /** For a container: the code of the device that created it. It also counts as a teammate, but needs no id to be taken. */
  maker: string | null
  /** When this machine last found something new from it. */
  seenAt: number | null
}

export const newOutbox = (): string => randomBytes(16).toString('hex')

/** This device's code. Its key is made at first need, unless `BATON_DEVICE` gives one, and with it the store. */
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
function adoptSecret(store: Store, given?: Variable): void {
  const state = readState(store)
  if (state && !state.fromVariable && (listDevices(store).length > 0 || (state.target && given?.store))) {
    throw new Refusal(
      'other-device',
      'BATON_DEVICE names another device than the one this machine syncs as. Unset it, or set BATON_HOME too.',
    )
  }
  const secret = given?.secret ?? newSecret()
  const identity = { secret, code: codeOfSecret(secret), fromVariable: Number(Boolean(given)), outbox: newOutbox() }
  if (state) updateState(store, identity)
  else createState(store, identity)
  updateState(store, { headSecret: given?.store ? newSecret() : null })
  if (given?.store) updateState(store, { target: given.store.target, oneWinner: Number(given.store.oneWinner) })
  store.run('DELETE FROM sync_devices')
  for (const code of given?.peers ?? []) pair(store, code, null, false)
  rotateKey(store, 'all')
}

export function listDevices(store: Store): Device[] {
  return store
    .all<{ code: string; name: string | null; teammate: number } & Pick<Device, 'maker' | 'seenAt'>>(
      'SELECT code, coalesce(label, name) AS name, teammate, maker, seen_at AS seenAt FROM sync_devices ORDER BY rowid',
    )
    .map(({ code, name, teammate, maker, seenAt }) => {
      const id = idOfCode(code)
      return { id, code, name: name ?? id, teammate: Boolean(teammate), maker, seenAt }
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

export function pair(store: Store, code: string, label: string | null, teammate: boolean): void {
  if (teammate && listOwnCodes(store).includes(code)) rotateKey(store, { addressee: null })
  store.run(
    `INSERT INTO sync_devices (code, label, teammate) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET label = coalesce(excluded.label, label), teammate = excluded.teammate OR maker IS NOT NULL`,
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

export function removeDevice(store: Store, name: string): Device {
  return store.write(() => {
    const device = findDevice(store, name)
    const maker = listDevices(store).find(({ code }) => code === device.maker)
    if (maker) {
      const message = `${device.name} was created on ${maker.name}. Remove it there, and it goes from all your machines.`
      throw new Refusal('other-maker', message)
    }
    dropDevice(store, device)
    return device
  })
}

/** Removes it with the containers that it created. */
export function dropDevice(store: Store, { code, teammate }: Device): void {
  for (const made of listDevices(store)) if (made.maker === code) dropDevice(store, made)
  store.run('DELETE FROM sync_devices WHERE code = ?', code)
  clearOffers(store, code)
  clearHeads(store)
  // The removed device knows the keys of the outboxes that it read.
  if (!teammate) rotateKey(store, { addressee: null })
  rotateKey(store, { addressee: code })
}
