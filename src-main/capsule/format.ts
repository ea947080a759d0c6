import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { z } from 'zod'
import { limits, type Manifest, parseManifest, totalBytes } from '../checkpoints/manifest.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { hashSchema } from '../chunks/cut.ts'
import { decodeText } from '../system/encoding.ts'
import { type Bytes, readRange, streamOf, type Written, writeNew } from '../system/streams.ts'
import { type ArchiveEntry, packArchive, unpackArchive } from './archive.ts'
import { damaged, notACapsule, pastLimit, refuseOverLimits } from './refusals.ts'

const format = 'baton-capsule'
const manifestName = 'manifest.json'
const maxManifestBytes = 64 * 2 ** 20
/** Tar's own share of an entry: its header, a long name and padding. */
const entryOverhead = 8192

/** What a capsule's manifest holds beyond a checkpoint's. */
const additions = z.object({
  omittedSubagentFiles: z.int().min(0).default(0),
  files: z.array(z.object({ path: z.string(), sha256: hashSchema })),
})

/** A capsule whose every file has been checked. */
export interface Unpacked extends Snapshot {
  omittedSubagentFiles: number
}

/** `hashes` holds each file's SHA-256, by path. */
export function packCapsule(
  { manifest, read }: Snapshot,
  hashes: Map<string, string>,
  omittedSubagentFiles: number,
): AsyncIterable<Uint8Array> {
  const files = manifest.files.map(({ role, path, bytes }) => ({ role, path, bytes, sha256: hashes.get(path) }))
  const text = Buffer.from(`${JSON.stringify({ format, ...manifest, omittedSubagentFiles, files }, null, 2)}\n`)
  function* entries(): Generator<ArchiveEntry> {
    yield { name: manifestName, size: text.length, bytes: [text] }
    for (const { path, bytes } of files) yield { name: path, size: bytes, bytes: read(path) }
  }
  return packArchive(entries(), totalBytes(manifest), new Date(manifest.takenAt))
}

interface Listing {
  manifest: Manifest
  omittedSubagentFiles: number
  expected: Map<string, Written>
}

async function readListing({ size, bytes }: ArchiveEntry): Promise<Listing> {
  if (size > maxManifestBytes) throw pastLimit('64 MB for its manifest')
  const text = decodeText(await buffer(streamOf(bytes)))
  let json: { format?: unknown; files?: unknown } | null
  try {
    json = JSON.parse(text)
  } catch (cause) {
    throw damaged('its manifest is not JSON', cause)
  }
  if (json?.format !== format) throw notACapsule()
  const listed = Array.isArray(json.files) ? json.files : []
  refuseOverLimits(
    listed.length,
    listed.reduce((sum, file) => sum + (Number(file?.bytes) || 0), 0),
  )
  const manifest = parseManifest(json)
  const { data } = additions.safeParse(json)
  if (!data) throw damaged('its manifest lacks the hash of a file')
  const expected = new Map(
    data.files.map(({ path, sha256 }, at) => [path, { sha256, size: manifest.files[at]?.bytes ?? 0 }]),
  )
  return { manifest, expected, omittedSubagentFiles: data.omittedSubagentFiles }
}

/** Unpacks into `folder` under names of its own, so that no name in the capsule is ever used as a path. */
export async function unpackCapsule(compressed: AsyncIterable<Uint8Array>, folder: string): Promise<Unpacked> {
  const staged = new Map<string, Written & { file: string }>()
  let listing: Listing | undefined
  let room = limits.bytes + limits.files * entryOverhead
  let total = 0

  async function take(entry: ArchiveEntry): Promise<void> {
    const name = entry.name.replace(/^\.\//, '')
    if (name === manifestName && !listing) {
      listing = await readListing(entry)
      room = totalBytes(listing.manifest) + maxManifestBytes + 2 * listing.expected.size * entryOverhead
      return
    }
    // Baton writes the manifest first, but tar need not when a person packs the files again.
    if (!listing && !name.includes('/')) throw notACapsule()
    if (staged.has(name)) throw damaged(`it holds ${name} twice`)
    if (listing) checkSize(listing, name, entry.size)
    total += entry.size
    refuseOverLimits(staged.size + 1, total)
    const file = join(folder, String(staged.size))
    staged.set(name, { file, ...(await writeNew(file, entry.bytes)) })
  }

  await unpackArchive(compressed, take, () => room)
  if (!listing) throw notACapsule()
  for (const [name, { size }] of staged) checkSize(listing, name, size)
  for (const [path, { sha256 }] of listing.expected) {
    if (!staged.has(path)) throw damaged(`${path} is missing`)
    if (staged.get(path)?.sha256 !== sha256) throw damaged(`${path} does not match its hash`)
  }
  const { manifest, omittedSubagentFiles } = listing
  function read(path: string): Bytes {
    const { file = join(folder, 'missing'), size = 0 } = staged.get(path) ?? {}
    // By its size, since a large buffer for each of many small files keeps the garbage collector busy for seconds.
    return readRange(file, 0, size)
  }
  return { manifest, omittedSubagentFiles, read }
}

function checkSize({ expected }: Listing, name: string, size: number): void {
  if (!expected.has(name)) throw damaged(`it holds ${name}, which its manifest does not list`)
  if (expected.get(name)?.size !== size) throw damaged(`${name} does not have the size that its manifest lists`)
}
