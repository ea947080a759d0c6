import { randomBytes } from 'node:crypto'
import { constants } from 'node:fs'
import { copyFile, link, mkdir, readdir, readFile, rename, rm, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { codeOf, messageOf, Refusal } from '../../system/errors.ts'
import { writeStreamAtomic } from '../../system/files.ts'
import { type FolderTarget, formatFolder, largestObject, type StoredObject, type Transport } from './transport.ts'

const ignoring =
  (code: string) =>
  (error: unknown): undefined => {
    if (codeOf(error) !== code) throw error
  }

/** More than any two clocks differ, since another machine may be the writer. */
const abandonedAfterMs = 3 * 24 * 3_600_000

/** Removes what killed writers left among heads or takes. Each outbox's own sweep does that for its objects. */
async function clearAbandonedBeside(fresh: string): Promise<void> {
  const before = (await stat(fresh)).mtimeMs - abandonedAfterMs
  for (const name of await readdir(dirname(fresh))) {
    const file = join(dirname(fresh), name)
    if (/^\.baton-[\w-]+\.tmp$/.test(name) && (await stat(file)).mtimeMs < before) await rm(file)
  }
}

/** A folder that another program copies between machines, or a network share. Never blocks: a share may hang. */
export class FolderTransport implements Transport {
  readonly #path: string
  readonly #root: string
  readonly #signal: AbortSignal | undefined

  constructor({ path }: FolderTarget, signal?: AbortSignal) {
    this.#path = path
    this.#root = join(path, formatFolder)
    this.#signal = signal
  }

  async prepare(): Promise<{ oneWinner: boolean }> {
    try {
      await mkdir(this.#path, 0o700).catch(ignoring('EEXIST'))
      await mkdir(this.#root, 0o700).catch(ignoring('EEXIST'))
    } catch (cause) {
      if (codeOf(cause) === 'ENOENT') {
        throw new Refusal('store-missing', `${dirname(this.#path)} does not exist. Mount it, or check the path.`)
      }
      throw this.#failure(cause)
    }
    const name = `takes/${randomBytes(16).toString('hex')}`
    await this.create(name, new Uint8Array(1))
    await this.remove(name)
    // Each machine may be writing to a copy of its own.
    return { oneWinner: false }
  }

  list(folder: string): Promise<StoredObject[]> {
    return this.#attempt(async () => {
      const names = (await this.#unlessMissing(readdir(join(this.#root, folder)))) ?? []
      const entries: StoredObject[] = []
      for (const name of names) {
        const stats = await this.#unlessMissing(stat(join(this.#root, folder, name)))
        // The change time moves even when a sync tool restores the modification time.
        const version = `${stats?.size}-${stats?.mtimeMs}-${stats?.ctimeMs}`
        if (stats?.isFile()) entries.push({ name: `${folder}/${name}`, version })
      }
      return entries
    })
  }

  get(name: string): Promise<Uint8Array | undefined> {
    return this.#attempt(async () => {
      const file = join(this.#root, name)
      const stats = await this.#unlessMissing(stat(file))
      return stats?.isFile() && stats.size <= largestObject ? this.#unlessMissing(readFile(file)) : undefined
    })
  }

  put(name: string, bytes: Uint8Array): Promise<void> {
    return this.#write(name, bytes, rename)
  }

  async create(name: string, bytes: Uint8Array): Promise<boolean> {
    let created = false
    await this.#write(name, bytes, async (temporary, file) => {
      // Some shares and memory cards have no hard links.
      const placing = link(temporary, file).catch(() => copyFile(temporary, file, constants.COPYFILE_EXCL))
      created = (await placing.then(() => true, ignoring('EEXIST'))) ?? false
    })
    return created
  }

  remove(name: string): Promise<void> {
    return this.#attempt(() => this.#unlessMissing(rm(join(this.#root, name))))
  }

  async flush(): Promise<void> {}

  close(): void {}

  #write(name: string, bytes: Uint8Array, place: (temporary: string, file: string) => Promise<void>): Promise<void> {
    return this.#attempt(async () => {
      // One level at a time, so that nothing is ever written into the empty mount point of a share that has gone.
      let folder = this.#root
      for (const part of name.split('/').slice(0, -1)) {
        folder = join(folder, part)
        await mkdir(folder, 0o700).catch(ignoring('EEXIST'))
      }
      await writeStreamAtomic(join(this.#root, name), bytes, async (temporary, file) => {
        if (!name.startsWith('objects/')) await clearAbandonedBeside(temporary).catch(() => {})
        await place(temporary, file)
      })
    })
  }

  /** A missing file counts as absent only if the store's root is still there. Otherwise the share has gone. */
  async #unlessMissing<T>(reading: Promise<T>): Promise<T | undefined> {
    try {
      return await reading
    } catch (error) {
      ignoring('ENOENT')(error)
      await stat(this.#root)
      return undefined
    }
  }

  async #attempt<T>(work: () => Promise<T>): Promise<T> {
    this.#signal?.throwIfAborted()
    try {
      return await work()
    } catch (cause) {
      throw this.#failure(cause)
    }
  }

  #failure(cause: unknown): Refusal {
    const folder = `The sync folder ${this.#path}`
    switch (codeOf(cause)) {
      case 'ENOENT':
        return new Refusal(
          'store-missing',
          `${folder} is not there, or is not mounted. If it was emptied on purpose, choose it as the store again. \`baton sync use\` does that.`,
          { cause },
        )
      case 'ENOTDIR':
        return new Refusal('store-missing', `${folder} is a file, or has a file where a folder belongs.`, { cause })
      case 'ENOSPC':
      case 'EDQUOT':
        return new Refusal('store-full', `${folder} is full. Free some space there.`, { cause })
      case 'EACCES':
      case 'EPERM':
      case 'EROFS':
        return new Refusal('store-denied', `${folder} may not be read or written. Check its permissions.`, { cause })
      default:
        return new Refusal('store-unreachable', `${folder} failed: ${messageOf(cause)}.`, { cause })
    }
  }
}
