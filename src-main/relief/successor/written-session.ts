import { rmSync } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { agents } from '../../agents/index.ts'
import type { CarriedFile, FirstMessage, Installer } from '../../agents/installer.ts'
import { inProfile, type Profile } from '../../agents/profiles.ts'
import { serializeRecord } from '../../agents/rewrite.ts'
import { Refusal } from '../../system/errors.ts'
import { writeFileAtomic } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { streamOf } from '../../system/streams.ts'

// A packet that no command line holds is written into a new session as its first message, which the agent then resumes.

/** One argument holds 131,071 bytes on Linux. */
export const argumentBytes = 120_000

/** On Windows an agent's launcher is often a `.cmd` file, whose command line holds 8,191 characters and no line break. */
export const fitsArgument = ({ platform }: Machine, packet: string): boolean =>
  platform !== 'win32' && Buffer.byteLength(packet) <= argumentBytes

export async function loadInstaller({ agent }: Profile): Promise<Installer> {
  const installer = await agents[agent].installer?.()
  if (!installer) throw new Refusal('no-installer', `Baton cannot write a session of ${agents[agent].name}.`)
  return installer
}

function transcriptOf(installer: Installer, machine: Machine, opening: FirstMessage): CarriedFile {
  const { name, records } = installer.opening(machine, opening)
  return { role: 'transcript', name, read: () => records.map(serializeRecord) }
}

export async function canWriteSession(machine: Machine, profile: Profile): Promise<boolean> {
  const installer = await loadInstaller(profile)
  const there = inProfile(machine, profile)
  if (!installer.findObstacle) return true
  const opening = { id: installer.newId(there), cwd: '', title: '', text: '', time: machine.now() }
  return (await installer.findObstacle(there, [transcriptOf(installer, there, opening)])) === undefined
}

/** Returns the transcript's file. `before` is where an earlier try wrote it, which may be in another folder. */
export async function writeSession(
  machine: Machine,
  profile: Profile,
  opening: FirstMessage,
  before: string | null,
): Promise<string | null> {
  const installer = await loadInstaller(profile)
  const there = inProfile(machine, profile)
  const { id, cwd } = opening
  const transcript = transcriptOf(installer, there, opening)
  const move = { from: { id, cwd, model: null }, to: { id, cwd }, verbatim: false, findings: new Set<never>() }
  const placed = installer.place(there, [transcript], move)
  if (before && !installer.rows) rmSync(before, { force: true })
  for (const { file, content } of placed) {
    const bytes = await buffer(streamOf(content()))
    if (installer.rows) installer.rows.write(file, id, bytes)
    else writeFileAtomic(file, bytes)
  }
  return placed.find(({ carried }) => carried === transcript)?.file ?? null
}
