import type { AgentId } from '../../agents/agent.ts'
import type { Transcript } from '../../agents/reader.ts'
import type { Digest } from '../../record/digest.ts'
import { writesOf } from '../../record/writes.ts'
import { messageOf, Refusal } from '../../system/errors.ts'
import type { Machine } from '../../system/machine.ts'
import { shownEnding, shownTitle } from '../../views/title.ts'
import { readTranscript } from '../kept.ts'
import { findRelocator } from '../relocations.ts'
import { wordsOf } from '../search/words.ts'
import type { Summary } from '../session.ts'
import type { EventPage } from '../tables/pages.ts'
import { PagingSink } from './log.ts'

/** Reading one transcript: all that a thread needs for it. */
export interface IndexJob {
  key: number
  agent: AgentId
  transcript: Transcript
  cursor: string | null
  /** The pages read so far, if there is a cursor. */
  pages: string[]
  /** Whether to prepare the text for search now. */
  withWords: boolean
}

export interface Done {
  type: 'done'
  key: number
  id: string
  parent: string | null
  /** How many of the job's pages stand before the new ones. */
  kept: number
  cursor: string | null
  summary: string | null
  lastRecordAt: number | null
  /** Absolute paths, also those that a rewind abandoned. */
  touched: string
  bytesRead: number
}

export interface Failed {
  type: 'failed'
  key: number
  message: string
  /** The failure is permanent: reading the same file again would not help. */
  lasting: boolean
}

export type Report = EventPage | Done | Failed

const batchText = 3_000_000
const batchMs = 400

/**
 * Batches reports, since each write to the catalog is costly. A batch is also sent after a short time, so that lists
 * fill early.
 */
export class Batcher {
  readonly #write: (reports: Report[]) => void
  #reports: Report[] = []
  #text = 0
  /** The first batch goes early: it fills the first screen. */
  #sentAt = Date.now() - batchMs * 0.8

  constructor(write: (reports: Report[]) => void) {
    this.#write = write
  }

  add(report: Report): void {
    this.#reports.push(report)
    if (report.type === 'page') this.#text += report.events.length
    if (this.#text > batchText || Date.now() - this.#sentAt > batchMs) this.send()
  }

  send(): void {
    this.#write(this.#reports)
    this.#reports = []
    this.#text = 0
    this.#sentAt = Date.now()
  }
}

function summaryOf(digest: Digest, skippedLines: number): Summary {
  const { about, todos, title } = digest
  const doneTodos = todos.filter(({ status }) => status === 'completed').length
  return {
    session: {
      title: title && shownTitle(title, digest.givenTitle !== undefined),
      named: digest.givenTitle !== undefined,
      cwd: about.cwd ?? '',
      branch: about.branch ?? null,
      model: about.model ?? null,
      headless: about.headless ?? false,
      ending: shownEnding(digest.ending),
      openTodos: todos.length - doneTodos,
      doneTodos,
      compactions: digest.compactions.filter((at) => digest.isLive(at)).length,
      contextTokens: digest.contextTokens,
      contextWindow: about.contextWindow ?? null,
      app: about.app ?? null,
      customEndpoint: about.customEndpoint ?? null,
      ...digest.reach,
      resumeWarning: about.resumeWarning || null,
      packetTokens: digest.packetTokens,
      repliedSincePacket: digest.repliedSincePacket,
      quota: about.quota ?? null,
      recordedSettings: about.settings ?? {},
    },
    recordedId: about.recordedId,
    lastRecordAt: digest.lastActiveAt,
    entries: digest.entries,
    skippedLines,
    abandoned: digest.abandoned,
    subagents: [...digest.subagents.keys()],
  }
}

/** Reports each page, then how it went. Returns the digest, unless it failed. */
export async function runJob(
  machine: Machine,
  job: IndexJob,
  report: (report: Report) => void,
): Promise<Digest | undefined> {
  const { key, transcript, withWords } = job
  try {
    const log = new PagingSink(job.pages, (first, events) =>
      report({
        type: 'page',
        key,
        first,
        events: Buffer.from(JSON.stringify(events)),
        words: withWords ? Buffer.from(wordsOf(events)) : undefined,
      }),
    )
    log.relocate = findRelocator(machine, transcript.id)
    const { cursor, skippedLines } = await readTranscript(
      machine,
      job.agent,
      transcript,
      JSON.parse(job.cursor ?? 'null') ?? undefined,
      log,
    )
    log.finish()
    const { digest, kept, bytesRead } = log
    const { id = transcript.id, parent = transcript.parent ?? null, cwd } = digest.about
    report({
      type: 'done',
      key,
      id,
      parent,
      kept,
      cursor: cursor === undefined ? null : JSON.stringify(cursor),
      summary: digest.entries > 0 || cwd ? JSON.stringify(summaryOf(digest, skippedLines)) : null,
      lastRecordAt: digest.lastActiveAt,
      touched: JSON.stringify([...new Set(digest.work.flatMap(writesOf))]),
      bytesRead,
    })
    return digest
  } catch (error) {
    report({ type: 'failed', key, message: messageOf(error), lasting: error instanceof Refusal })
    return undefined
  }
}
