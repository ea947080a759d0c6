import { statSync } from 'node:fs'
import { join } from 'node:path'
import { agents } from '../agents/index.ts'
import { Refusal } from '../system/errors.ts'
import { dataFolder, type Machine } from '../system/machine.ts'
import type { Brief } from '../views/brief.ts'
import type { FoundTranscript } from './tables/transcripts.ts'

/** Each folder in it holds one session that is listed and searched, but not installed: main transcript at the top. */
export const consultedFolder = (machine: Machine): string => join(dataFolder(machine), 'consulted')

/** The transcripts of the session in a file that may lie anywhere, its own first. */
export async function openTranscriptFile(
  machine: Machine,
  file: string,
): Promise<[FoundTranscript, ...FoundTranscript[]]> {
  const refuse = (cause: string): Refusal => new Refusal('not-a-transcript', `${file} is no transcript: ${cause}.`)
  const stats = statSync(file)
  if (!stats.isFile()) throw refuse(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file')
  if (stats.size === 0) throw refuse('it is empty')
  const lines = await import('../agents/lines.ts')
  const head = await lines.readFirstRecords(file)
  for (const agent of Object.values(agents)) {
    const [main, ...rest] = (await agent.reader()).open(machine, file, head) ?? []
    const found = (transcript: FoundTranscript['transcript']): FoundTranscript => ({
      agent: agent.id,
      source: file,
      transcript,
    })
    if (main) return [found(main), ...rest.map(found)]
  }
  const names = Object.values(agents).map(({ name }) => name)
  if (head.length === 0 && lines.startsArray(file)) throw refuse('it is one JSON array, not one record on each line')
  throw refuse(
    head.length > 0 ? `its records are not those of ${names.join(', ')}` : 'none of its lines is a JSON record',
  )
}

/** The brief of a transcript that is not to enter the catalog. */
export async function readBriefOfFile(machine: Machine, file: string): Promise<Brief> {
  const [{ runJob }, { buildRecord }, { briefOf }, { outputsOf }] = await Promise.all([
    import('./indexing/job.ts'),
    import('../record/build.ts'),
    import('../views/brief.ts'),
    import('./outputs.ts'),
  ])
  const [main, ...subagents] = await openTranscriptFile(machine, file)
  const outputsIn = await outputsOf(main.agent)

  async function read({ agent, transcript }: FoundTranscript): Promise<import('../record/digest.ts').Digested> {
    let skippedLines = 0
    let failure = ''
    const digest = await runJob(
      machine,
      { key: 0, agent, transcript, cursor: null, pages: [], withWords: false },
      (report) => {
        if (report.type === 'done') skippedLines = JSON.parse(report.summary ?? '{}').skippedLines ?? 0
        if (report.type === 'failed') failure = report.message
      },
    )
    if (!digest) throw new Refusal('unreadable', failure)
    return { id: digest.about.id ?? transcript.id, digest, skippedLines, readOutput: outputsIn(transcript.file) }
  }

  const others = await Promise.allSettled(subagents.map(read))
  const record = buildRecord(
    main.agent,
    await read(main),
    others.flatMap((one) => (one.status === 'fulfilled' ? one.value : [])),
  )
  return briefOf(record)
}
