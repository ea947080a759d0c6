import { appendFileSync, createReadStream, existsSync, rmSync, statSync } from 'node:fs'
import { basename } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { agents, requireInstaller } from '../agents/index.ts'
import type { CarriedFile, WrittenTurn } from '../agents/installer.ts'
import { inProfile, type Profile } from '../agents/profiles.ts'
import { serializeRecord } from '../agents/rewrite.ts'
import { writeFileAtomic } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { type Bytes, streamOf } from '../system/streams.ts'
import type { KnownSession } from '../team/sessions.ts'

// A packet is written into a session as a turn, and the agent then resumes that session. It is never typed.

export async function prepareStore(machine: Machine, profile: Profile): Promise<void> {
  await (await requireInstaller(profile.agent)).prepare?.(inProfile(machine, profile))
}

/** Returns the transcript's file. `before` is where an earlier try wrote it, which may be in another folder. */
export async function writeSession(
  machine: Machine,
  profile: Profile,
  turn: WrittenTurn & { title: string },
  before: string | null,
): Promise<string | null> {
  await prepareStore(machine, profile)
  const installer = await requireInstaller(profile.agent)
  const there = inProfile(machine, profile)
  const { id, cwd } = turn
  const { name, records } = installer.opening(there, turn, turn.title)
  const transcript: CarriedFile = { role: 'transcript', name, read: () => records.map(serializeRecord) }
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

/** A killed agent may have left its last line unfinished. */
async function endsLine(file: string): Promise<boolean> {
  const last = await buffer(createReadStream(file, { start: Math.max(0, statSync(file).size - 1) }))
  return last.length === 0 || last[0] === 0x0a
}

/** Adds a turn to a session that has stopped, and changes nothing that is there. False if the session takes none. */
export async function appendTurn({ agent, file }: KnownSession, turn: WrittenTurn): Promise<boolean> {
  const installer = await agents[agent].installer?.()
  if (!installer || !file || !existsSync(file)) return false
  const { rows, nextTurn } = installer
  const read = (): Bytes => (rows ? [rows.read(file, turn.id)] : createReadStream(file))
  const records = await nextTurn(turn, { role: 'transcript', name: basename(file), read })
  if (!records) return false
  if (rows) rows.append(file, turn.id, records)
  else appendFileSync(file, ((await endsLine(file)) ? '' : '\n') + records.map(serializeRecord).join(''))
  return true
}
