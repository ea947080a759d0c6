import { listAgentFiles } from '../agents/index.ts'
import type { CarriedFile, Installer } from '../agents/installer.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import type { Manifest } from '../checkpoints/manifest.ts'
import { codeOf } from '../system/errors.ts'
import { stampFile } from '../system/files.ts'
import { dataFolder } from '../system/machine.ts'
import { meter, readFile, type Watch } from '../system/streams.ts'
import { findSession } from '../team/sessions.ts'
import { listInstallsOf, type Relation } from './imports.ts'

export interface Kin {
  relation: Relation
  /** The copy here that it was judged against, and the state of its file then. */
  local?: Session
  stamp?: string
}

/** Compares fingerprints as sets: agents repeat records, and write those of one reply in no fixed order. */
async function compareAncestry(ours: AsyncIterable<string[]>, theirs: AsyncIterable<string[]>): Promise<Relation> {
  const shared = new Map<string, boolean>()
  for await (const batch of ours) for (const print of batch.filter(Boolean)) shared.set(print, false)
  let onlyTheirs = false
  for await (const batch of theirs) {
    for (const print of batch.filter(Boolean)) {
      if (shared.has(print)) shared.set(print, true)
      else onlyTheirs = true
    }
  }
  const onlyOurs = shared.values().some((inBoth) => !inBoth)
  if (onlyOurs) return onlyTheirs ? 'diverged' : 'behind'
  return onlyTheirs ? 'ahead' : 'same'
}

/** The session's copies in the agent's store here: its own, and any that an earlier import kept beside that. */
export async function findLocalCopies(baton: Baton, manifest: Manifest): Promise<Session[]> {
  const earlier = listInstallsOf(baton.store, manifest.session).flatMap(({ about: { facts } }) => [
    facts.session,
    facts.nativeId,
  ])
  const copies = new Map<string, Session>()
  for (const name of new Set([manifest.session, manifest.nativeId, ...earlier])) {
    const found = await findSession(baton, name, dataFolder(baton.machine)).catch((error) => {
      if (codeOf(error) === 'no-session') return undefined
      throw error
    })
    // A name from outside may be a mere prefix of some other session's id.
    const exact = found && (found.id === name || !found.id.startsWith(name))
    if (exact && found.agent === manifest.agent && !found.consulted) copies.set(found.id, found)
  }
  return [...copies.values()]
}

/** A session's files as they lie in its agent's store. */
export async function listLocalFiles(session: Session): Promise<(CarriedFile & { file?: string })[]> {
  const listed = await listAgentFiles(session)
  return listed.map(({ role, path: name, ...source }) =>
    'file' in source ? { role, name, file: source.file, read: () => readFile(source.file) } : { role, name, ...source },
  )
}

/** With several local copies, the one that needs the least change is used. */
const closeness: Relation[] = ['same', 'behind', 'ahead', 'diverged']

export async function judge(
  installer: Installer,
  copies: Session[],
  arriving: CarriedFile[],
  watch: Watch,
): Promise<Kin> {
  const judged: Kin[] = []
  for (const local of copies) {
    const metered = meter(watch, 'Comparing with the copy here', 2 * local.bytes)
    const prints = (files: CarriedFile[]): AsyncIterable<string[]> =>
      installer.fingerprints(files.map((file) => ({ ...file, read: () => metered(file.read()) })))
    judged.push({
      local,
      stamp: stampFile(local.file),
      relation: await compareAncestry(prints(await listLocalFiles(local)), prints(arriving)),
    })
  }
  return judged.sort((a, b) => closeness.indexOf(a.relation) - closeness.indexOf(b.relation))[0] ?? { relation: 'new' }
}
