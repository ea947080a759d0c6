import type { Machine } from '../system/machine.ts'
import type { Bytes } from '../system/streams.ts'
import { Git } from './git.ts'

/** Every object of a git pack, uncompressed. `folder` must be empty, and `idLength` is that of its commits' ids. */
export async function* readPackObjects(
  machine: Machine,
  folder: string,
  pack: Bytes,
  idLength: number,
): AsyncGenerator<Buffer> {
  const git = new Git(machine, folder).withEnv({ GIT_DIR: folder })
  await git.run(['init', '--quiet', '--bare', '--template=', `--object-format=${idLength === 64 ? 'sha256' : 'sha1'}`])
  await git.run(['index-pack', '--stdin'], pack)
  yield* git.stream(['cat-file', '--batch', '--batch-all-objects', '--unordered', '--buffer'])
}
