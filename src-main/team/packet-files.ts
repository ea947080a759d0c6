import { readdirSync, readFileSync, rmdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import type { Store } from '../store/store.ts'
import { unlessMissing, writeFileAtomic } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import { day } from '../system/time.ts'
import { endOfChain, getInstance } from './instances.ts'
import { createStatusReader } from './leases.ts'
import { findReliefs } from './reliefs.ts'

const packetDays = 30

/** It has a folder for each relief, with the packet's files. */
export const packetsFolder = (machine: Machine): string => join(dataFolder(machine), 'packets')

const copyFolder = (relief: string): string => `.baton-packet-${relief}`

/** Notes that a copy of the packet goes into `cwd`, so that it can be removed. Returns the name of its folder there. */
export function placePacketCopy(machine: Machine, relief: string, cwd: string): string {
  removePacketCopy(machine, relief)
  writeFileAtomic(packetFile(machine, relief, 'copied-to'), cwd)
  return copyFolder(relief)
}

/** It removes only the two files that Baton wrote, since an agent may have put its own beside them. */
export function removePacketCopy(machine: Machine, relief: string | undefined): void {
  const cwd = relief && unlessMissing(() => readFileSync(packetFile(machine, relief, 'copied-to'), 'utf8'))
  if (!relief || !cwd) return
  const folder = join(cwd, copyFolder(relief))
  for (const name of ['packet.md', '.gitignore']) rmSync(join(folder, name), { force: true })
  if (unlessMissing(() => readdirSync(folder))?.length === 0) rmdirSync(folder)
}

export function removePacketFiles(machine: Machine, relief: string): void {
  removePacketCopy(machine, relief)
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

export const packetFile = (
  machine: Machine,
  relief: string,
  name: 'packet.md' | 'uncut.md' | 'launch' | 'copied-to' | 'folder.json',
): string => join(packetsFolder(machine), relief, name)
