import { isCommand } from '../agents/command.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Session } from '../catalog/session.ts'
import { readLastBrief } from '../checkpoints/documents.ts'
import type { SessionRecord } from '../record/record.ts'
import { codeOf, messageOf } from '../system/errors.ts'
import { count } from '../system/text.ts'
import { findSharedRef, withoutShared } from '../team/ancestors.ts'
import type { Instance } from '../team/instances.ts'
import { findReliefInto, findReliefs } from '../team/reliefs.ts'
import { findKnownSession, findSession } from '../team/sessions.ts'
import type { Brief } from '../views/brief.ts'
import { briefOf, recordIn } from '../views/brief.ts'
import { briefSchema } from '../views/brief-schema.ts'
import { listFolderChanges } from './folder-changes.ts'

export interface InstanceRecord {
  record: SessionRecord
  brief: Brief
  /** Absent where a stored brief stands in for the transcript. */
  session?: Session
  /** Why the record is not read off the transcript, if it is not. */
  missing?: string
}

const storedAs = (brief: Brief, missing?: string): InstanceRecord => ({ record: recordIn(brief), brief, missing })

function emptyBrief({ agent, cwd }: Instance, id: string): Brief {
  const lists = {
    instructions: [],
    unsure: [],
    filesChanged: [],
    filesChangedByShell: [],
    memoryFiles: [],
    commands: [],
    checks: [],
    commits: [],
    todos: [],
  }
  const unknown = { title: null, branch: null, model: null, startedAt: null, lastActiveAt: null, lastReply: null }
  return {
    ...lists,
    ...unknown,
    id,
    agent,
    cwd,
    subagents: [],
    subagentsRunning: 0,
    compactions: 0,
    contextTokens: null,
    contextWindow: null,
    tokens: { main: null, subagents: null },
    ending: { kind: 'answered' },
    skippedLines: 0,
  }
}

function readCommandRecord({ store, machine }: Baton, { id }: Instance, empty: Brief): InstanceRecord {
  const relief = findReliefInto(store, id)
  const files = relief && listFolderChanges(machine, relief.id)
  const more = files && files.length > 8 ? ` and ${count(files.length - 8, 'more file')}` : ''
  const changes = !files
    ? 'What changed in the folder is unknown too.'
    : files.length === 0
      ? 'No file in the folder has changed since it took over.'
      : `Changed in the folder since it took over, by it or anyone else: ${files.slice(0, 8).join(', ')}${more}.`
  const missing = `Baton could not watch ${id}, so what it was told and what it ran are unknown. ${changes}`
  return storedAs({ ...empty, filesChanged: files ?? [] }, missing)
}

/** The best available record of an instance. A relief must work even if the transcript is gone. */
export async function readInstanceRecord(baton: Baton, instance: Instance): Promise<InstanceRecord> {
  const { store, catalog } = baton
  const session = instance.session ? findKnownSession(store, instance.session) : undefined
  const empty = emptyBrief(instance, session?.nativeId ?? instance.id)
  if (isCommand(instance)) return readCommandRecord(baton, instance, empty)
  if (!session || instance.state === 'starting') return storedAs(empty, `${instance.id} never started.`)
  try {
    const found = await findSession(baton, session.id, instance.cwd)
    const record = withoutShared(await catalog.record(found), findSharedRef(store, instance.id))
    return { record, brief: briefOf(record), session: found }
  } catch (error) {
    const arrived = findReliefs(store, { predecessor: instance.id }).find(({ arrival }) => arrival)?.arrival
    if (arrived) return storedAs({ ...briefSchema.parse(arrived.brief), cwd: instance.cwd })
    const cause = codeOf(error) === 'no-session' ? 'is no longer there' : `cannot be read (${messageOf(error)})`
    const kept = await readLastBrief(store, session.id)
    const fallback = kept ? 'Its last checkpoint stands in for it.' : 'What it was told and what it did are unknown.'
    return storedAs(
      withoutShared(kept ?? empty, findSharedRef(store, instance.id)),
      `The transcript of ${instance.id} ${cause}. ${fallback}`,
    )
  }
}
