import type { Git } from '../../git/git.ts'
import { type Manifest, siblingPrefix } from '../manifest.ts'

/** The filters of git-crypt, transcrypt, git-agecrypt, strongbox, and sops and age as people set them up. */
const encrypts = /^[\w.-]{0,40}(crypt|strongbox|sops|vault|gpg|openssl)[\w.-]{0,40}$|^age$/i

/** The paths that git encrypts as it stores them, each with the name of its filter. */
export async function findEncrypted(git: Git, paths: string[]): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map()
  const answer = await git.run(['check-attr', '-z', '--stdin', 'filter'], `${paths.join('\0')}\0`)
  const found = answer.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)
  return new Map(
    found.flatMap(([, path = '', filter = '']) => (encrypts.test(filter) ? [[path, filter] as const] : [])),
  )
}

/** The files of a checkpoint that are plain there, although git encrypts them. */
export function listEncrypted({ work, version }: Manifest): string[] {
  const siblings = (work?.siblings ?? []).map(({ root, changes }) => ({ changes, at: siblingPrefix(root, version) }))
  return [{ changes: work?.changes ?? [], at: '' }, ...siblings].flatMap(({ changes, at }) =>
    changes.flatMap(({ path, encrypted }) => (encrypted ? `${at}work/${path}` : [])),
  )
}
