import { readdirSync, readFileSync } from 'node:fs'
import { join, relative, sep } from 'node:path'
import { unlessMissing, writeFileAtomic } from '../system/files.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import type { FoundTranscript } from './tables/transcripts.ts'

/** Each folder in it holds a readable copy of a session that its agent deleted, made from a checkpoint. */
export const keptFolder = (machine: Machine): string => join(dataFolder(machine), 'kept')

export const isKept = (machine: Machine, source: string): boolean => source.startsWith(keptFolder(machine) + sep)

export interface KeptCopy {
  folder: string
  /** The agent's id of the session. */
  id: string
  checkpoint: string
}

export function keptCopyOf(machine: Machine, id: string, checkpoint: string): KeptCopy {
  return { folder: join(keptFolder(machine), `${id}@${checkpoint}`), id, checkpoint }
}

export function listKeptCopies(machine: Machine): KeptCopy[] {
  return (unlessMissing(() => readdirSync(keptFolder(machine))) ?? []).flatMap((name) => {
    const [, id, checkpoint] = /^(\w[^@]*)@([^@]+)$/.exec(name) ?? []
    return id && checkpoint ? keptCopyOf(machine, id, checkpoint) : []
  })
}

const listFile = (folder: string): string => join(folder, 'transcripts.json')

/**
 * Writes the list of a copy's transcripts. Copies never change and there may be thousands, so discovery reads the list
 * instead of the files.
 */
export function writeKeptList(folder: string, found: FoundTranscript[], updatedAt: number): void {
  const listed = found.map(({ agent, transcript }) => ({
    agent,
    transcript: { ...transcript, file: relative(folder, transcript.file), updatedAt },
  }))
  writeFileAtomic(listFile(folder), JSON.stringify(listed))
}

export function readKeptList({ folder }: KeptCopy): FoundTranscript[] {
  const listed: Omit<FoundTranscript, 'source'>[] = JSON.parse(
    unlessMissing(() => readFileSync(listFile(folder), 'utf8')) ?? '[]',
  )
  return listed.map(({ agent, transcript }) => ({
    agent,
    source: folder,
    transcript: { ...transcript, file: join(folder, transcript.file) },
  }))
}
