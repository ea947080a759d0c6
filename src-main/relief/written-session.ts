import { appendFileSync, createReadStream, existsSync, rmSync, statSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { agents, listAgentFiles, requireInstaller } from '../agents/index.ts'
import type { CarriedFile, Move, WrittenTurn } from '../agents/installer.ts'
import { wasReformatted } from '../agents/lines.ts'
import { inProfile, type Profile } from '../agents/profiles.ts'
import { serializeRecord } from '../agents/rewrite.ts'
import type { Session } from '../catalog/session.ts'
import { clearTemporaries, makePrivateFolder, writeStreamAtomic } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { type Bytes, streamOf } from '../system/streams.ts'
import type { KnownSession } from '../team/sessions.ts'

// A packet is written into a session as a turn, and the agent then resumes that session. It is never typed.

export async function prepareStore(machine: Machine, profile: Profile): Promise<void> {
  await (await requireInstaller(profile.agent)).prepare?.(inProfile(machine, profile))
}

/** Removes a session that Baton wrote and that never started. One in a database is replaced when it is written again. */
export async function removeSession({ agent, file }: KnownSession): Promise<void> {
  if (file && !(await requireInstaller(agent)).rows) rmSync(file, { force: true })
}

/** Puts a session's files into a profile. Returns the transcript's file, which is written last. */
async function place(machine: Machine, profile: Profile, files: CarriedFile[], move: Move): Promise<string | null> {
  const installer = await requireInstaller(profile.agent)
  const placed = installer.place(inProfile(machine, profile), files, move)
  for (const { file, content, carried } of placed.toReversed()) {
    if (installer.rows) installer.rows.write(file, move.to.id, await buffer(streamOf(content())))
    // A plan is named after its subject, not its session, so one that is there is another session's.
    else if (carried.role !== 'plan' || !existsSync(file)) {
      makePrivateFolder(dirname(file))
      clearTemporaries(dirname(file))
      await writeStreamAtomic(file, content())
    }
  }
  return placed.find(({ carried }) => carried.role === 'transcript')?.file ?? null
}

/** A new session that holds only this turn. Returns the transcript's file. */
export async function writeSession(
  machine: Machine,
  profile: Profile,
  turn: WrittenTurn,
  title: string,
): Promise<string | null> {
  const { id, cwd } = turn
  const { name, records } = (await requireInstaller(profile.agent)).opening(inProfile(machine, profile), turn, title)
  const transcript: CarriedFile = { role: 'transcript', name, read: () => records.map(serializeRecord) }
  return place(machine, profile, [transcript], {
    from: { id, cwd, model: null },
    to: { id, cwd },
    verbatim: false,
    findings: new Set(),
  })
}

/** A copy of a session with its side files, under the turn's id and with that turn at its end. The original is only read. */
export async function copySession(
  machine: Machine,
  original: Session,
  profile: Profile,
  turn: WrittenTurn,
): Promise<string | null> {
  const { agent, id, cwd, model, file } = original
  const files = (await listAgentFiles(original)).map(
    (one): CarriedFile => ({
      role: one.role,
      name: one.path,
      read: 'file' in one ? () => createReadStream(one.file, { highWaterMark: 1 << 20 }) : one.read,
    }),
  )
  const move = { from: { id, cwd, model, file }, to: turn, verbatim: false, isCopy: true, findings: new Set<never>() }
  const copy = await place(machine, profile, files, move)
  if (!(await appendTurn({ agent, file: copy }, turn)))
    throw new Error('its copy takes no further turn. Undo it, and carry a packet')
  return copy
}

/** The lines of the last megabyte. A killed agent may have left the last of them unfinished. */
async function readEnd(file: string): Promise<{ lastLines: Buffer; endsLine: boolean }> {
  const start = Math.max(0, statSync(file).size - (1 << 20))
  const end = await buffer(createReadStream(file, { start }))
  const lastLines = start > 0 ? end.subarray(end.indexOf(0x0a) + 1 || end.length) : end
  return { lastLines, endsLine: end.length === 0 || end.at(-1) === 0x0a }
}

/** Adds a turn to a session that has stopped, and changes nothing that is there. False if the session takes none. */
export async function appendTurn(
  { agent, file }: Pick<KnownSession, 'agent' | 'file'>,
  turn: WrittenTurn,
): Promise<boolean> {
  const installer = await agents[agent].installer?.()
  if (!installer || !file || !existsSync(file) || wasReformatted(file)) return false
  const { rows, nextTurn } = installer
  const read = (): Bytes => (rows ? [rows.read(file, turn.id)] : createReadStream(file))
  const { lastLines, endsLine } = rows ? { lastLines: Buffer.alloc(0), endsLine: true } : await readEnd(file)
  const records = await nextTurn(turn, { name: basename(file), read, lastLines })
  if (!records) return false
  if (rows) rows.append(file, turn.id, records)
  else appendFileSync(file, (endsLine ? '' : '\n') + records.map(serializeRecord).join(''))
  return true
}
