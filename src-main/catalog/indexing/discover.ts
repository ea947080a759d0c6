import { readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentId } from '../../agents/agent.ts'
import { noteDivergedCopy } from '../../agents/folders.ts'
import { agentIds, agents } from '../../agents/index.ts'
import { inProfile, listProfiles } from '../../agents/profiles.ts'
import type { Transcript, Unreadable } from '../../agents/reader.ts'
import { storeFile } from '../../store/store.ts'
import { codeOf, messageOf } from '../../system/errors.ts'
import { unlessMissing, writeFileAtomic } from '../../system/files.ts'
import { dataFolder, type Machine } from '../../system/machine.ts'
import { findKeptTranscripts } from '../kept.ts'
import { consultedFolder, openTranscriptFile } from '../outside.ts'
import type { FoundTranscript } from '../tables/transcripts.ts'

export interface Survey {
  found: FoundTranscript[]
  unreadable: Unreadable[]
  /** Agents whose store could not be listed. What the catalog has of them stays. */
  failed: AgentId[]
}

const forgottenFile = (machine: Machine, id: string): string =>
  join(dataFolder(machine), 'forgotten', encodeURIComponent(id))

/** Keeps a transcript out of the catalog until it changes, or is named by its path. */
export function markForgotten(machine: Machine, id: string, updatedAt: number): void {
  writeFileAtomic(forgottenFile(machine, id), String(Math.max(updatedAt, machine.now())))
}

export function unmarkForgotten(machine: Machine, id: string): void {
  rmSync(forgottenFile(machine, id), { force: true })
}

function withoutForgotten(machine: Machine, found: FoundTranscript[]): FoundTranscript[] {
  const marked = new Set(unlessMissing(() => readdirSync(join(dataFolder(machine), 'forgotten'))))
  if (marked.size === 0) return found
  const forgottenAt = (id: string): number =>
    marked.has(encodeURIComponent(id))
      ? Number(unlessMissing(() => readFileSync(forgottenFile(machine, id), 'utf8')))
      : 0
  return found.filter(
    ({ source, transcript }) => source !== '' || !(transcript.updatedAt <= forgottenAt(transcript.id)),
  )
}

async function addConsulted(machine: Machine, survey: Survey): Promise<void> {
  const root = consultedFolder(machine)
  const visible = (folder: string): string[] =>
    (unlessMissing(() => readdirSync(folder)) ?? [])
      .filter((name) => !name.startsWith('.'))
      .map((name) => join(folder, name))
  for (const folder of visible(root)) {
    const byFile = new Map<string, FoundTranscript>()
    for (const file of visible(folder)) {
      try {
        const family = await openTranscriptFile(machine, file)
        for (const one of family) byFile.set(`${one.transcript.file}\0${one.transcript.id}`, { ...one, source: folder })
      } catch (error) {
        // Side files lie beside a transcript.
        if (codeOf(error) !== 'not-a-transcript') survey.unreadable.push({ file, message: messageOf(error) })
      }
    }
    survey.found.push(...byFile.values())
  }
}

const identityOf = ({ id, stamp }: Transcript): string => `${id}\0${stamp}`

/** A session that was copied to a second profile may have gone on in both, and only one copy is read by its id. */
function noteDivergedProfiles({ found, unreadable }: Survey): void {
  const sessions = found.filter(({ transcript }) => !transcript.parent && transcript.file.endsWith('.jsonl'))
  for (const copies of Map.groupBy(sessions, ({ transcript }) => transcript.id).values()) {
    const [longest, ...others] = copies.map(({ transcript }) => transcript).sort((a, b) => b.bytes - a.bytes)
    for (const other of others) if (longest) noteDivergedCopy(other.file, longest.file, unreadable)
  }
}

/**
 * Lists every profile's store, and the sessions that are consulted or kept. Some that are not `wanted` may be left out,
 * and once a store has a session with the `exact` id, only the same agent's other profiles are opened.
 */
export async function survey(
  machine: Machine,
  wanted?: (id: string, agent: AgentId) => boolean,
  exact?: string,
): Promise<Survey> {
  const result: Survey = { found: [], unreadable: [], failed: [] }
  let holder: AgentId | undefined
  for (const profile of listProfiles(machine)) {
    const { agent, folder } = profile
    if (holder && holder !== agent) continue
    try {
      const { transcripts, unreadable } = (await agents[agent].reader()).discover(
        inProfile(machine, profile),
        wanted && ((id) => wanted(id, agent)),
      )
      // People link one folder of sessions into several profiles. The same stamp then means the same file.
      const earlier = new Set(result.found.flatMap((one) => (one.agent === agent ? identityOf(one.transcript) : [])))
      for (const transcript of transcripts) {
        if (earlier.size === 0 || !earlier.has(identityOf(transcript)))
          result.found.push({ agent, source: '', transcript })
      }
      result.unreadable.push(...unreadable)
      if (exact && transcripts.some(({ id }) => id === exact)) holder = agent
    } catch (error) {
      result.failed.push(agent)
      result.unreadable.push({ file: folder, message: messageOf(error) })
    }
  }
  if (!wanted) noteDivergedProfiles(result)
  await addConsulted(machine, result)
  const mayBeWanted = (id: string): boolean => !wanted || agentIds.some((agent) => wanted(id, agent))
  try {
    for (const one of findKeptTranscripts(machine, mayBeWanted)) result.found.push(one)
  } catch (error) {
    // The agents' own sessions can be read without the team's database.
    result.unreadable.push({ file: storeFile(machine), message: messageOf(error) })
  }
  return { ...result, found: withoutForgotten(machine, result.found) }
}
