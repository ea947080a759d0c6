import { pipeline, Readable } from 'node:stream'
import { createDeflate } from 'node:zlib'
import { projectKey } from '../../agents/claude-code/config.ts'
import { readRecordLines } from '../../agents/rewrite.ts'
import { type Manifest, type ManifestFile, pathInRole } from '../../checkpoints/manifest.ts'
import type { Snapshot } from '../../checkpoints/snapshot.ts'
import { Refusal } from '../../system/errors.ts'
import type { Bytes } from '../../system/streams.ts'
import { maxFileBytes } from './read.ts'

function destinationOf(file: ManifestFile, id: string): string {
  if (file.role === 'transcript') return `${id}.jsonl`
  return `${id}/${file.role === 'subagent' ? 'subagents/' : ''}${pathInRole(file)}`
}

/** The files that the format has a place for: the transcript, then its side files in order. */
export function switchboardFiles({ agent, files, nativeId }: Manifest): ManifestFile[] {
  if (agent !== 'claude-code') {
    throw new Refusal(
      'wrong-format',
      `Switchboard's format holds only Claude Code sessions, and this is a ${agent} one.`,
    )
  }
  return files
    .filter(({ role }) => role === 'transcript' || role === 'subagent' || role === 'side')
    .sort((a, b) => (destinationOf(a, nativeId) < destinationOf(b, nativeId) ? -1 : 1))
}

export function refuseOversize(files: ManifestFile[]): void {
  const large = files.find(({ bytes }) => bytes > maxFileBytes)
  if (large)
    throw new Refusal(
      'too-large',
      `${pathInRole(large)} is over 256 MiB, the limit for a file in Switchboard's format.`,
    )
}

async function survey(transcript: Bytes) {
  const stats = { records: 0, user_messages: 0, assistant_messages: 0 }
  const last: Record<'version' | 'cwd' | 'gitBranch', unknown> = { version: null, cwd: null, gitBranch: null }
  for await (const lines of readRecordLines(transcript)) {
    for (const { record } of lines) {
      stats.records++
      if (record.type === 'user' || record.type === 'assistant') stats[`${record.type}_messages`]++
      for (const key of ['version', 'cwd', 'gitBranch'] as const) last[key] = record[key] || last[key]
    }
  }
  return { stats, ...last }
}

/** An object's JSON in ASCII, as Switchboard writes it, left open for one more field. */
function opening(value: object): Buffer {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return Buffer.from(
    `${JSON.stringify(value)
      .replace(/[\u0080-\uffff]/g, escaped)
      .slice(0, -1)},`,
  )
}

async function* encodeBase64(bytes: Bytes): AsyncGenerator<Buffer> {
  let rest = Buffer.alloc(0)
  for await (const chunk of pipeline(Readable.from(bytes, { highWaterMark: 1 }), createDeflate(), () => {})) {
    const all = Buffer.concat([rest, chunk])
    const whole = all.length - (all.length % 3)
    rest = all.subarray(whole)
    yield Buffer.from(all.toString('base64', 0, whole))
  }
  yield Buffer.from(rest.toString('base64'))
}

/** `snapshot` holds only `switchboardFiles`, and `hashes` their SHA-256 by path. */
export async function* packSwitchboard(
  { manifest, read }: Snapshot,
  hashes: Map<string, string>,
  omitted: number,
): AsyncGenerator<Buffer> {
  const { stats, version, cwd, gitBranch } = await survey(read(manifest.files[0]?.path ?? ''))
  yield opening({
    capsule_version: 1,
    source_harness: { name: manifest.agent, version },
    session_id: manifest.nativeId,
    project_key: projectKey(manifest.cwd),
    original_working_directory: cwd,
    git_branch: gitBranch,
    exported_at: new Date(manifest.takenAt).toISOString().replace(/\.\d+/, ''),
    stats,
    ...(omitted > 0 && { omitted_subagent_files: omitted }),
  })
  for (const [index, file] of manifest.files.entries()) {
    const relative_destination = destinationOf(file, manifest.nativeId)
    yield Buffer.from(index === 0 ? '"files":[' : ',')
    yield opening({ relative_destination, bytes: file.bytes, sha256: hashes.get(file.path), encoding: 'zlib+base64' })
    yield Buffer.from('"data":"')
    yield* encodeBase64(read(file.path))
    yield Buffer.from('"}')
  }
  yield Buffer.from(']}')
}
