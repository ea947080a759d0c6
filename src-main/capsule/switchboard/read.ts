import { createReadStream, existsSync } from 'node:fs'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { createInflate } from 'node:zlib'
import { z } from 'zod'
import { isUuid } from '../../agents/installer.ts'
import type { Baton } from '../../catalog/baton.ts'
import { readBriefOfFile } from '../../catalog/outside.ts'
import { type ManifestFile, manifestVersion, parseManifest } from '../../checkpoints/manifest.ts'
import { readNextSequence } from '../../checkpoints/records.ts'
import { documentPath } from '../../checkpoints/snapshot.ts'
import { hashSchema } from '../../chunks/cut.ts'
import { codeOf, Refusal } from '../../system/errors.ts'
import { sha256 } from '../../system/hash.ts'
import { meter, readFile, type Watch, writeNew } from '../../system/streams.ts'
import { clip } from '../../system/text.ts'
import { batonIdOf, findKnownSession } from '../../team/sessions.ts'
import type { Unpacked } from '../format.ts'
import { damaged, notACapsule, pastLimit, refuseOverLimits } from '../refusals.ts'
import { parseSpilling, spillFile } from './spill.ts'

export const maxFileBytes = 256 * 2 ** 20
const agent = 'claude-code'

const fileSchema = z.object({
  relative_destination: z.string(),
  bytes: z.int().min(0),
  sha256: hashSchema,
  encoding: z.enum(['zlib+base64', 'base64']).nullish(),
  data: z.int().min(1),
})

const capsuleSchema = z.object({
  session_id: z.string().refine(isUuid, 'It is not a UUID'),
  original_working_directory: z.string().nullish(),
  exported_at: z.unknown().optional(),
  files: z.array(fileSchema).min(1),
  omitted_subagent_files: z.int().min(0).nullish(),
})

/** A bare capsule, or the envelope around one that the viewer saves. */
const outerSchema = z.looseObject({
  t: z.string().optional().catch(undefined),
  from: z.object({ who: z.string() }).optional().catch(undefined),
  capsule: z.looseObject({}).optional().catch(undefined),
})

function parseCapsule(json: unknown): z.infer<typeof capsuleSchema> & { sender: string } {
  const outer = outerSchema.safeParse(json).data
  if (outer?.t && /^session-(handoff|received)\//.test(outer.t)) {
    throw new Refusal(
      'not-a-capsule',
      `This is a Switchboard message (${outer.t}), not a capsule: it holds no session.`,
    )
  }
  const inner = outer?.capsule ?? outer
  if (inner?.capsule_version === undefined) throw notACapsule()
  if (typeof inner.capsule_version !== 'number') throw damaged('capsule_version is not a number')
  if (inner.capsule_version !== 1) {
    const version = JSON.stringify(inner.capsule_version)
    throw new Refusal(
      'newer-capsule',
      `This Switchboard capsule has version ${version}, and Baton reads version 1. A newer Baton may read it.`,
    )
  }
  const harness = (inner.source_harness as { name?: unknown } | undefined)?.name
  if (!harness) throw damaged('source_harness has no name')
  if (harness !== agent) {
    throw new Refusal(
      'unknown-agent',
      `This Switchboard capsule holds a session of "${harness}", and Baton reads only ${agent} from one.`,
    )
  }
  const { data, error } = capsuleSchema.safeParse(inner)
  if (!data) throw damaged(`${error.issues[0]?.path.join('.')} is not valid`)
  if (data.files.some(({ bytes }) => bytes > maxFileBytes))
    throw pastLimit("256 MiB for a file in Switchboard's format")
  return { ...data, sender: outer?.from?.who ?? 'Switchboard' }
}

function manifestFileOf(id: string, { relative_destination: name, bytes }: z.infer<typeof fileSchema>): ManifestFile {
  if (name === `${id}.jsonl`) return { role: 'transcript', path: `transcript/${name}`, bytes }
  if (!name.startsWith(`${id}/`))
    throw new Refusal('unsafe-capsule', `The capsule holds ${name}, which is outside its session's own files.`)
  const inner = name.slice(id.length + 1)
  return inner.startsWith('subagents/')
    ? { role: 'subagent', path: inner.replace('subagents', 'subagent'), bytes }
    : { role: 'side', path: `side/${inner}`, bytes }
}

async function* decodeSpill(file: z.infer<typeof fileSchema>, folder: string): AsyncGenerator<Buffer> {
  const name = file.relative_destination
  if (!existsSync(spillFile(folder, file.data))) throw damaged(`${name} has no data`)
  const raw = createReadStream(spillFile(folder, file.data))
  let size = 0
  try {
    for await (const chunk of file.encoding === 'zlib+base64'
      ? pipeline(raw, createInflate({ chunkSize: 1 << 18 }), () => {})
      : raw) {
      size += chunk.length
      if (size > file.bytes) throw damaged(`${name} is larger than it says`)
      yield chunk
    }
  } catch (error) {
    throw codeOf(error)?.startsWith('Z_') ? damaged(`${name} does not unpack`, error) : error
  }
  if (size < file.bytes) throw damaged(`${name} is smaller than it says`)
}

/** Makes a checkpoint of a Switchboard capsule, which holds a transcript and its side files and nothing else. */
export async function unpackSwitchboard(
  { machine, store }: Baton,
  bytes: AsyncIterable<Uint8Array>,
  folder: string,
  watch: Watch,
): Promise<Unpacked> {
  const capsule = parseCapsule(await parseSpilling(bytes, folder))
  const id = capsule.session_id
  const total = capsule.files.reduce((sum, file) => sum + file.bytes, 0)
  refuseOverLimits(capsule.files.length, total)
  const session = findKnownSession(store, id)?.id ?? batonIdOf({ agent, id })
  const cwd = capsule.original_working_directory || '/'
  const takenAt = Date.parse(String(capsule.exported_at))
  const listed = parseManifest({
    version: manifestVersion,
    id: `sb${sha256(JSON.stringify([session, ...capsule.files.map((file) => file.sha256)])).slice(0, 18)}`,
    session,
    sequence: readNextSequence(store, session),
    agent,
    nativeId: id,
    takenAt: takenAt >= 0 ? takenAt : machine.now(),
    reason: 'export',
    title: null,
    model: null,
    cwd,
    source: { name: clip(capsule.sender, 200), platform: '', configFolder: '' },
    project: { name: cwd.split(/[\\/]/).findLast(Boolean) ?? cwd, remote: null, rootCommit: null },
    work: null,
    files: capsule.files.map((file) => manifestFileOf(id, file)),
  })

  const transcript = join(folder, `${id}.jsonl`)
  const staged = new Map<string, string>()
  const metered = meter(watch, 'Unpacking the capsule', total)
  for (const [index, file] of capsule.files.entries()) {
    const { role, path } = manifestFileOf(id, file)
    const target = role === 'transcript' ? transcript : join(folder, String(index))
    const written = await writeNew(target, metered(decodeSpill(file, folder)))
    if (written.sha256 !== file.sha256) throw damaged(`${file.relative_destination} does not match its hash`)
    staged.set(path, target)
  }

  const brief = await readBriefOfFile(machine, transcript).catch((cause) => {
    throw cause instanceof Refusal ? damaged(`${id}.jsonl is not a transcript`, cause) : cause
  })
  const document = Buffer.from(JSON.stringify(brief))
  const files = [...listed.files, { role: 'document', path: documentPath('brief'), bytes: document.length }]
  return {
    manifest: parseManifest({ ...listed, title: brief.title, model: brief.model, cwd: brief.cwd || cwd, files }),
    omittedSubagentFiles: capsule.omitted_subagent_files ?? 0,
    read: (path) => (staged.has(path) ? readFile(staged.get(path) as string) : [document]),
  }
}
