import { setImmediate } from 'node:timers/promises'
import { isPack, type Manifest, siblingPrefix, totalBytes } from '../checkpoints/manifest.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { listEncrypted } from '../checkpoints/work/encrypted.ts'
import { describeLeftOut } from '../checkpoints/work/omitted.ts'
import { withScratch } from '../chunks/chunks.ts'
import { readPackObjects } from '../git/pack.ts'
import { codeOf } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { isSecretFile, secretScanner } from '../system/secrets/scan.ts'
import { type Bytes, meter, type Watch } from '../system/streams.ts'
import { count } from '../system/text.ts'

/** Never the secret itself. */
export interface LikelySecret {
  path: string
  kind: string
  count: number
}

/** The length of the commit ids in a pack, which tells git's hash function. */
function idLengthIn({ work, version }: Manifest, path: string): number {
  const tree = work?.siblings?.find(({ root }) => path.startsWith(siblingPrefix(root, version))) ?? work
  return tree?.git?.head?.length ?? 0
}

async function findKinds(bytes: Bytes): Promise<string[]> {
  using scanner = secretScanner()
  for await (const chunk of bytes) scanner.push(chunk)
  return (await scanner.end()).map(({ kind }) => kind)
}

/** What a checkpoint would show to someone else, whether it goes as a capsule or to a teammate. */
export class Exposure {
  readonly #found = new Map<string, LikelySecret[]>()
  readonly #machine: Machine
  readonly #snapshot: Snapshot
  readonly #packs: Set<string>
  readonly #encrypted: Set<string>

  constructor(machine: Machine, snapshot: Snapshot) {
    this.#machine = machine
    this.#snapshot = snapshot
    this.#packs = new Set(snapshot.manifest.files.filter(isPack).map(({ path }) => path))
    this.#encrypted = new Set(listEncrypted(snapshot.manifest))
  }

  get secrets(): LikelySecret[] {
    return [...this.#found.values()].flat()
  }

  /** Passes a file's bytes on, and scans them the first time. */
  async *scan(path: string, bytes: Bytes): AsyncGenerator<Uint8Array> {
    if (this.#found.has(path)) return yield* bytes
    if (this.#packs.has(path)) {
      this.#note(path, await this.#scanPack(path))
      return yield* bytes
    }
    using scanner = secretScanner()
    for await (const chunk of bytes) {
      yield chunk
      // Yield first, so that the compressor's thread works on this chunk while it is scanned.
      await setImmediate()
      scanner.push(chunk)
    }
    const kinds = (await scanner.end()).map(({ kind }) => kind)
    if (this.#encrypted.has(path)) kinds.push('plain text of a file that git encrypts')
    if (kinds.length === 0 && /^(work|sibling)\//.test(path) && isSecretFile(path))
      kinds.push('file named like a secret')
    this.#note(path, kinds)
  }

  /** Commits are compressed, so git must unpack them first. */
  async #scanPack(path: string): Promise<string[]> {
    const { manifest, read } = this.#snapshot
    try {
      const kinds = await withScratch(this.#machine, (scratch) =>
        findKinds(readPackObjects(this.#machine, scratch, read(path), idLengthIn(manifest, path))),
      )
      return kinds.map((kind) => `${kind} in an unpushed commit or stash`)
    } catch (error) {
      if (codeOf(error) === 'git-failed') return ['commits that git could not unpack for the scan']
      throw error
    }
  }

  #note(path: string, kinds: string[]): void {
    this.#found.set(
      path,
      [...Map.groupBy(kinds, String)].map(([kind, all]) => ({ path, kind, count: all.length })),
    )
  }
}

export async function findLikelySecrets(machine: Machine, snapshot: Snapshot, watch: Watch): Promise<LikelySecret[]> {
  const { manifest, read } = snapshot
  const exposure = new Exposure(machine, snapshot)
  const reading = meter(watch, 'Looking for secrets', totalBytes(manifest))
  for (const { path } of manifest.files) for await (const _ of exposure.scan(path, reading(read(path))));
  return exposure.secrets
}

export function describeSecrets(secrets: LikelySecret[]): string[] {
  const total = secrets.reduce((sum, each) => sum + each.count, 0)
  const places = secrets.map(({ path, kind, count: times }) => ({
    path,
    why: times > 1 ? `${kind}, ${times} times` : kind,
  }))
  return describeLeftOut(`It carries ${count(total, 'likely secret')}:`, places)
}
