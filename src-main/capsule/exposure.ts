import { setImmediate } from 'node:timers/promises'
import { totalBytes } from '../checkpoints/manifest.ts'
import type { Snapshot } from '../checkpoints/snapshot.ts'
import { describeLeftOut } from '../checkpoints/work/omitted.ts'
import { isSecretFile, secretScanner } from '../system/secrets/scan.ts'
import { type Bytes, meter, type Watch } from '../system/streams.ts'
import { count } from '../system/text.ts'

/** Never the secret itself. */
export interface LikelySecret {
  path: string
  kind: string
  count: number
}

/** What a checkpoint would show to someone else, whether it goes as a capsule or to a teammate. */
export class Exposure {
  readonly #found = new Map<string, LikelySecret[]>()

  get secrets(): LikelySecret[] {
    return [...this.#found.values()].flat()
  }

  /** Passes a file's bytes on, and scans them the first time. */
  async *scan(path: string, bytes: Bytes): AsyncGenerator<Uint8Array> {
    if (this.#found.has(path)) return yield* bytes
    using scanner = secretScanner()
    for await (const chunk of bytes) {
      yield chunk
      // Yield first, so that the compressor's thread works on this chunk while it is scanned.
      await setImmediate()
      scanner.push(chunk)
    }
    const kinds = (await scanner.end()).map(({ kind }) => kind)
    if (kinds.length === 0 && path.startsWith('work/') && isSecretFile(path)) kinds.push('file named like a secret')
    this.#found.set(
      path,
      [...Map.groupBy(kinds, String)].map(([kind, all]) => ({ path, kind, count: all.length })),
    )
  }
}

export async function findLikelySecrets({ manifest, read }: Snapshot, watch: Watch): Promise<LikelySecret[]> {
  const exposure = new Exposure()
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
