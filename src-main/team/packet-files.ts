import { readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Store } from '../store/store.ts'
import { unlessMissing } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { day } from '../system/time.ts'
import { endOfChain, getInstance } from './instances.ts'
import { createStatusReader } from './leases.ts'
import { findReliefs } from './reliefs.ts'

const packetDays = 30

/** It has a folder for each relief, with the packet's files. */
export const packetsFolder = (machine: Machine): string => join(dataFolder(machine), 'packets')

export function removePacketFiles(machine: Machine, relief: string): void {
  rmSync(join(packetsFolder(machine), relief), { recursive: true, force: true })
}

/** A packet names its files, so they stay until whoever has the work now has been silent for 30 days. */
export function prunePacketFiles(store: Store): void {
  const { machine } = store
  const isOld = (time = 0): boolean => machine.now() - time > packetDays * day
  const readStatus = createStatusReader(store)
  for (const id of unlessMissing(() => readdirSync(packetsFolder(machine))) ?? []) {
    if (!isOld(statSync(join(packetsFolder(machine), id), { throwIfNoEntry: false })?.mtimeMs)) continue
    const successor = findReliefs(store, { id, state: 'approved' })[0]?.successor
    const status = successor ? readStatus(endOfChain(store, getInstance(store, successor))) : undefined
    if (!status?.holds && isOld(status?.lastSignAt)) removePacketFiles(machine, id)
  }
}

export const packetFile = (machine: Machine, relief: string, name: 'packet.md' | 'uncut.md' | 'launch'): string =>
  join(packetsFolder(machine), relief, name)
