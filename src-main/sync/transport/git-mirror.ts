import { randomUUID } from 'node:crypto'
import { appendFileSync, existsSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import { Git, splitEntry } from '../../git/git.ts'
import { withLock } from '../../store/lock.ts'
import { codeOf, messageOf, Refusal } from '../../system/errors.ts'
import { makePrivateFolder } from '../../system/files.ts'
import { runGitUnattended } from '../../system/git.ts'
import { sha256 } from '../../system/hash.ts'
import { dataFolder, type Machine } from '../../system/machine.ts'
import { remoteFailure } from './git-remote.ts'
import type { GitTarget } from './transport.ts'

export interface Commit {
  id: string
  tree: string
  /** By its writer's clock. */
  madeAt: number
}

export interface Blob {
  id: string
  size: number
}

/** Each file's new content, or null to remove it. */
export type Changes = Map<string, Uint8Array | null>

/** Sets a ref to `to`, or deletes it, unless the remote's is no longer `from`. */
export interface Update {
  ref: string
  from: string | undefined
  to: string | undefined
}

export const emptyTree = '4b825dc642cb6eb9a060e54bf8d69288fbee4904'

/** Sealed data neither compresses nor resembles other data. The rest overrides what the person may have set for all. */
const settings = `
[core]
  compression = 0
  logAllRefUpdates = false
[pack]
  window = 0
[fastimport]
  unpackLimit = 0
[fetch]
  unpackLimit = 1
  pruneTags = false
[push]
  gpgSign = false
  followTags = false
  recurseSubmodules = no
[repack]
  writeBitmaps = false
[maintenance]
  autoDetach = false
[gc]
  auto = 6700
  autoDetach = false
  pruneExpire = now
  cruftPacks = false
  writeCommitGraph = false
`

/** What git says of its own repository. The host's lines start with `remote:`. */
const damage =
  /^(fatal|error): .*(\.lock'|corrupt|bad (tree )?object|unable to read|is empty|all necessary objects|shallow)/m

export const mirrorFolder = (machine: Machine, { url }: GitTarget): string =>
  join(dataFolder(machine), 'sync', 'git', sha256(url).slice(0, 16))

/** A private bare repository with copies of the remote's refs. It holds nothing else, so it can always be made anew. */
export class Mirror {
  /** As the last fetch or push left them. */
  refs = new Map<string, Commit>()
  readonly #target: GitTarget
  readonly #signal: AbortSignal | undefined
  readonly #git: Git
  readonly #fetched = new Set<string>()
  #reader: { questions: PassThrough; answers: AsyncGenerator<Buffer> } | undefined
  #reading: Promise<unknown> = Promise.resolve()

  constructor(machine: Machine, target: GitTarget, signal?: AbortSignal) {
    const folder = mirrorFolder(machine, target)
    this.#target = target
    this.#signal = signal
    this.#git = new Git(machine, folder, { GIT_DIR: folder })
  }

  /** Lets one process at a time work in the repository. If that turns out damaged, `work` runs again in a new one. */
  use<T>(work: () => Promise<T>): Promise<T> {
    const attempt = async (): Promise<T> => {
      this.#signal?.throwIfAborted()
      if (!existsSync(this.#git.root)) await this.#create()
      await this.#readRefs()
      return work()
    }
    const locked = (): Promise<T> =>
      attempt().catch((error) => {
        if (codeOf(error) !== 'git-failed') throw error
        this.#discard()
        return attempt().catch((cause) => Promise.reject(this.#failure(cause)))
      })
    return withLock(`${this.#git.root}.lock`, 'exclusive', locked, this.#signal)
  }

  /** Brings the refs that start with these prefixes up to date. `large` ones are sent only as far as they changed. */
  async fetch(prefixes: string[], large: boolean): Promise<void> {
    // Git leaves out what an unrelated commit already has only for a shallow repository.
    const flags = [
      '--prune',
      '--no-tags',
      '--no-auto-gc',
      '--no-recurse-submodules',
      '--no-write-fetch-head',
      ...(large ? ['--depth=1'] : []),
    ]
    const failure = await this.#online('fetch', [...flags, 'store', ...prefixes.map((one) => `+${one}*:${one}*`)])
    // A shallow fetch that matches no ref fails without a word.
    if (failure && !/^(From | - \[deleted\]|\s*$)/.test(failure.trim().split('\n').at(-1) ?? '')) {
      throw remoteFailure(this.#target, failure)
    }
    const before = this.refs
    await this.#readRefs()
    for (const prefix of prefixes) this.#fetched.add(prefix)
    if ([...this.refs].some(([ref, { id }]) => before.get(ref)?.id !== id)) await this.tidy(false)
  }

  hasFetched(ref: string): boolean {
    return [...this.#fetched].some((prefix) => ref.startsWith(prefix))
  }

  /** Gives git's output if any update failed. */
  async push(updates: Update[]): Promise<string | undefined> {
    // As for a fetch. An empty list makes the repository shallow.
    appendFileSync(join(this.#git.root, 'shallow'), '', { mode: 0o600 })
    const leases = updates.map(({ ref, from = '' }) => `--force-with-lease=${ref}:${from}`)
    const failure = await this.#online('push', [
      ...leases,
      'store',
      ...updates.map(({ ref, to = '' }) => `${to}:${ref}`),
    ])
    await this.#readRefs()
    return failure
  }

  /** Makes a commit with no parent, so that nothing which is removed stays reachable. */
  async commit(tree: string, changes: Changes): Promise<Pick<Commit, 'id' | 'tree'>> {
    const data = (bytes: Uint8Array): Uint8Array[] => [Buffer.from(`data ${bytes.length}\n`), bytes]
    const seconds = Math.floor(this.#git.machine.now() / 1000)
    const script = [
      Buffer.from(`commit refs/new\nmark :1\ncommitter Baton <baton@baton.invalid> ${seconds} +0000\n`),
      // Git would tell the second of two writers of the same commit that it succeeded.
      ...data(Buffer.from(`Sealed sync data [skip ci]\n\n${randomUUID()}\n`)),
      Buffer.from(tree === emptyTree ? '' : `M 040000 ${tree} ""\n`),
      ...[...changes].flatMap(([path, bytes]) =>
        bytes ? [Buffer.from(`M 100644 inline ${path}\n`), ...data(bytes)] : [Buffer.from(`D ${path}\n`)],
      ),
      // The reset leaves no ref behind.
      Buffer.from('\nget-mark :1\nls :1 ""\nreset refs/new\n'),
    ]
    const output = await this.#git.run(['fast-import', '--quiet', '--depth=0'], script)
    const [id = '', made = emptyTree] = output.match(/\b[0-9a-f]{40}\b/g) ?? []
    return { id, tree: made }
  }

  /** A tree's files by their paths. */
  async files(tree: string): Promise<Map<string, Blob>> {
    const entries = (await this.#git.entries(['ls-tree', '-rlz', tree])).map(splitEntry)
    return new Map(
      entries.flatMap(([info, path]) => {
        const [, type, id = '', size] = info.split(/ +/)
        return type === 'blob' ? [[path, { id, size: Number(size) }]] : []
      }),
    )
  }

  /** One git process answers them all, in turn. */
  read(blob: Blob): Promise<Uint8Array> {
    const reading = this.#reading
      .then(() => this.#readNext(blob))
      .catch((cause) => this.use(async () => this.#discard()).then(() => Promise.reject<never>(this.#failure(cause))))
    this.#reading = reading
    return reading
  }

  /** Drops local refs, which a later fetch can bring back. */
  async forget(refs: string[]): Promise<void> {
    if (refs.length === 0) return
    await this.#git.feed(
      ['update-ref', '--stdin', '-z'],
      refs.flatMap((ref) => [`delete ${ref}`, '']),
    )
    await this.#readRefs()
    await this.tidy(true)
  }

  /** Frees the space of what no ref needs: `now`, or once enough has piled up. */
  async tidy(now: boolean): Promise<void> {
    await this.#git.run(['gc', '--quiet', ...(now ? [] : ['--auto'])])
  }

  close(): void {
    this.#reader?.questions.end()
    this.#reader?.answers.return(undefined).catch(() => {})
    this.#reader = undefined
  }

  async #readNext({ id, size }: Blob): Promise<Uint8Array> {
    if (!this.#reader) {
      const questions = new PassThrough()
      this.#reader = { questions, answers: this.#git.stream(['cat-file', '--batch'], questions) }
    }
    const { questions, answers } = this.#reader
    questions.write(`${id}\n`)
    const start = `${id} blob ${size}\n`.length
    const parts: Buffer[] = []
    for (let left = start + size + 1; left > 0; ) {
      const { value } = await answers.next()
      if (!value || value.equals(Buffer.from(`${id} missing\n`))) throw new Error(`git cannot read ${id}`)
      parts.push(value)
      left -= value.length
    }
    return Buffer.concat(parts).subarray(start, -1)
  }

  async #online(command: 'fetch' | 'push', args: string[]): Promise<string | undefined> {
    const { machine, root } = this.#git
    const { ok, output } = await runGitUnattended(machine, root, [command, '--progress', ...args], this.#signal)
    if (!ok && damage.test(output) && !output.includes('rejected]')) throw new Refusal('git-failed', output)
    return ok ? undefined : output
  }

  async #readRefs(): Promise<void> {
    const lines = await this.#git.run([
      'for-each-ref',
      '--format=%(refname) %(objectname) %(tree) %(committerdate:unix)',
    ])
    this.refs = new Map(
      lines.split('\n').flatMap((line) => {
        const [ref = '', id = '', tree, seconds] = line.split(' ')
        return tree ? [[ref, { id, tree, madeAt: Number(seconds) * 1000 }]] : []
      }),
    )
  }

  async #create(): Promise<void> {
    const { machine, root } = this.#git
    const fresh = `${root}.new`
    rmSync(fresh, { recursive: true, force: true })
    makePrivateFolder(fresh)
    const git = new Git(machine, fresh, { GIT_DIR: fresh })
    await git.run(['init', '--quiet', '--bare', '--template=', '--shared=0600', '--object-format=sha1'])
    // Each push then moves the local copy of its refs too.
    await git.run(['remote', 'add', '--mirror=fetch', 'store', this.#target.url])
    appendFileSync(join(fresh, 'config'), settings)
    renameSync(fresh, root)
  }

  #discard(): void {
    this.#fetched.clear()
    this.close()
    rmSync(this.#git.root, { recursive: true, force: true, maxRetries: 5 })
  }

  #failure(cause: unknown): unknown {
    if (cause instanceof Refusal && cause.code !== 'git-failed') return cause
    if (this.#signal?.aborted) return cause
    return new Refusal('store-failed', `This machine's copy of the sync store failed: ${messageOf(cause)}`, { cause })
  }
}
