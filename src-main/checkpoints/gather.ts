import { existsSync, statSync } from 'node:fs'
import { hostname } from 'node:os'
import { dirname } from 'node:path'
import { text } from 'node:stream/consumers'
import { listSessionFiles, type SessionFile } from '../agents/files.ts'
import { agents, listAgentFiles } from '../agents/index.ts'
import { inProfile } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { withScratch } from '../chunks/chunks.ts'
import { specialOnWindows, staysInside } from '../git/paths.ts'
import { describeHandoff } from '../handoff/travel.ts'
import { Refusal } from '../system/errors.ts'
import { isFolder, pathWithin, unlessMissing } from '../system/files.ts'
import type { Machine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import { readRange } from '../system/streams.ts'
import { clip } from '../system/text.ts'
import { shortId } from '../team/ids.ts'
import { readProjectIdentity } from '../team/projects.ts'
import { readHoldings } from '../team/read-holdings.ts'
import { ensureSession, findSessionProfile } from '../team/sessions.ts'
import { briefOf } from '../views/brief.ts'
import { type Manifest, manifestVersion, parseManifest, type Reason } from './manifest.ts'
import { readNextSequence } from './records.ts'
import type { Snapshot } from './snapshot.ts'
import { Bodies, type Body, jsonBody, type Source, sourceOf } from './sources.ts'
import { type CapturedWork, captureWork, type WorkRequest } from './work/capture.ts'
import { evidenceOf } from './work/evidence.ts'
import { readInheritedWork } from './work/received.ts'

export interface Gathered extends Snapshot {
  sources: Source[]
}

/** Undefined for a side file that went between the listing and now. */
async function bodyOf(bodies: Bodies, file: SessionFile): Promise<Body | undefined> {
  if ('read' in file) return bodies.stream(file.read())
  const read = (): Body => (file.path.endsWith('.jsonl') ? bodies.log(file.file) : bodies.file(file.file))
  return file.role === 'transcript' ? read() : unlessMissing(read)
}

async function listSessionSources(machine: Machine, session: Session, bodies: Bodies): Promise<Source[]> {
  const agent = agents[session.agent]
  const memory = agent.memoryFile?.(machine, session.cwd)
  const files = [...(await listAgentFiles(session)), ...(memory ? listSessionFiles('memory', dirname(memory)) : [])]
  const sources: Source[] = []
  for (const file of files.filter(({ path }) => staysInside(path) && !specialOnWindows(path))) {
    const body = await bodyOf(bodies, file)
    if (body) sources.push(sourceOf(file.role, file.path, body))
  }
  return sources
}

/** A session that was resumed after its folder was renamed names the new one only in its later records. */
async function findFolder({ cwd, file }: Session): Promise<string> {
  if (existsSync(cwd)) return cwd
  const { size } = statSync(file)
  const tail = await text(readRange(file, Math.max(0, size - 4 * 2 ** 20), size))
  const named = [...tail.matchAll(/"cwd":("(?:[^"\\\p{Cc}]|\\["\\/])+")/gu)].map(([, path]) =>
    JSON.parse(path as string),
  )
  const last = named.at(-1) ?? cwd
  // The last one may be a folder that a shell went down into.
  return named.find((folder) => pathWithin(folder, last) !== undefined && isFolder(folder)) ?? cwd
}

async function gatherWork(machine: Machine, id: string, request: WorkRequest): Promise<CapturedWork> {
  const { cwd } = request
  if (!existsSync(cwd))
    return { git: null, folder: '', changes: [], omitted: [{ path: cwd, why: 'gone' }], sources: [] }
  const work = await captureWork(machine, request)
  const problem = `uncommitted work of ${id}`
  if (work.failure) recordProblem(machine, problem, `Checkpoints hold only the files that it wrote: ${work.failure}`)
  else clearProblem(machine, problem)
  return work
}

/** A session as it is now. Files that are still changing are copied to `scratch`; the rest are read when asked for. */
export async function gather(
  { machine, store, catalog }: Baton,
  session: Session,
  {
    reason,
    scratch,
    previous,
    withoutWork,
  }: { reason: Reason; scratch: string; previous?: Snapshot; withoutWork?: boolean },
): Promise<Gathered> {
  if (!existsSync(session.file)) throw new Refusal('no-session', `The transcript ${session.file} is no longer there.`)
  const { id } = ensureSession(store, session)
  const record = await catalog.record(session)
  const brief = briefOf(record)
  const takenAt = machine.now()
  const bodies = new Bodies(scratch, takenAt)
  const profile = findSessionProfile(store, session)
  const own = await listSessionSources(inProfile(machine, profile), session, bodies)
  const cwd = await findFolder(session)
  const received = readInheritedWork(store, id)
  const work = withoutWork
    ? null
    : await gatherWork(machine, session.id, { cwd, evidence: evidenceOf(record), received, bodies, previous })
  const documents = Object.entries({
    brief,
    seat: readHoldings(store, id, record),
    handoff: describeHandoff(store, id),
  })
  const sources = [
    ...documents.flatMap(([name, value]) => (value ? [sourceOf('document', `${name}.json`, jsonBody(value))] : [])),
    ...own,
    ...(work?.sources ?? []),
  ]
  const manifest: Manifest = {
    version: manifestVersion,
    id: shortId(12),
    session: id,
    sequence: readNextSequence(store, id),
    agent: session.agent,
    nativeId: session.id,
    takenAt,
    reason,
    title: session.title && clip(session.title, 1000),
    model: session.model,
    cwd,
    source: { name: hostname(), platform: machine.platform, configFolder: profile.folder },
    project: readProjectIdentity(machine, cwd),
    work: work && { ...work, supersedes: received.filter(({ heldBack, apartIn }) => !heldBack && !apartIn) },
    files: sources,
  }
  const byPath = new Map(sources.map((source) => [source.path, source]))
  function stampOf(path: string): string | undefined {
    const log = byPath.get(path)?.log
    const stats = log && statSync(log.file, { bigint: true, throwIfNoEntry: false })
    return stats && `${stats.ino}:${stats.size}:${stats.ctimeNs}`
  }
  // Parsing drops all that is not the manifest's, and refuses now what no other machine would take.
  return { manifest: parseManifest(manifest), sources, read: (path) => (byPath.get(path) as Source).read(), stampOf }
}

/** A session as it is now, without storing it. */
export function withGathered<T>(
  baton: Baton,
  session: Session,
  { reason }: { reason: Reason },
  work: (snapshot: Snapshot) => Promise<T>,
): Promise<T> {
  return withScratch(baton.machine, async (scratch) => work(await gather(baton, session, { reason, scratch })))
}
