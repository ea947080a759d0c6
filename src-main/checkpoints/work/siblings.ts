import { type ManifestFile, siblingPrefix } from '../manifest.ts'
import type { Snapshot } from '../snapshot.ts'

/** The work in each other working tree of the session's, as if that were the session's folder. */
export function siblingsOf({ manifest, read }: Snapshot): Snapshot[] {
  const { siblings = [], supersedes = [] } = manifest.work ?? {}
  return siblings.map(({ root, inside: _, ...work }, at) => {
    const prefix = siblingPrefix(root, manifest.version)
    const files = manifest.files.flatMap(({ path, bytes }) => {
      const inner = path.slice(prefix.length)
      return path.startsWith(prefix) ? { role: inner.split('/')[0] as ManifestFile['role'], path: inner, bytes } : []
    })
    return {
      manifest: { ...manifest, id: `${at + 1}-${manifest.id}`, cwd: root, work: { ...work, supersedes }, files },
      read: (path) => read(prefix + path),
    }
  })
}
