import { type Activity, activityIn } from '../../brief/activity.ts'
import type { Brief } from '../../brief/brief.ts'
import type { Baton } from '../../catalog/baton.ts'
import { readLastBrief } from '../../checkpoints/documents.ts'
import { codeOf, messageOf } from '../../system/errors.ts'
import type { Instance } from '../../team/instances.ts'
import { findReliefs } from '../../team/reliefs.ts'
import { findKnownSession, findSession } from '../../team/sessions.ts'

export interface SessionRecord {
  brief: Brief
  activity: Activity
  /** Why the brief is not read off the transcript, if it is not. */
  missing?: string
}

function emptyBrief({ agent, cwd }: Instance, id: string): Brief {
  const lists = {
    instructions: [],
    unsure: [],
    filesChanged: [],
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
    compactions: 0,
    contextTokens: null,
    contextWindow: null,
    tokens: { main: null, subagents: null },
    ending: { kind: 'answered' },
    skippedLines: 0,
  }
}

/** The best available brief of an instance. A relief must work even if the transcript is gone. */
export async function readInstanceRecord(baton: Baton, instance: Instance): Promise<SessionRecord> {
  const { store, catalog } = baton
  const session = instance.session ? findKnownSession(store, instance.session) : undefined
  const empty = emptyBrief(instance, session?.nativeId ?? instance.id)
  if (!session || instance.state === 'starting')
    return { brief: empty, activity: activityIn(empty), missing: `${instance.id} never started.` }
  try {
    return await catalog.record(await findSession(baton, session.id, instance.cwd))
  } catch (error) {
    const arrived = findReliefs(store, { predecessor: instance.id }).find(({ arrival }) => arrival)?.arrival
    if (arrived) return { brief: { ...arrived.brief, cwd: instance.cwd }, activity: activityIn(arrived.brief) }
    const cause = codeOf(error) === 'no-session' ? 'is no longer there' : `cannot be read (${messageOf(error)})`
    const kept = await readLastBrief(store, session.id)
    const fallback = kept ? 'Its last checkpoint stands in for it.' : 'What it was told and what it did are unknown.'
    return {
      brief: kept ?? empty,
      activity: activityIn(kept ?? empty),
      missing: `The transcript of ${instance.id} ${cause}. ${fallback}`,
    }
  }
}
