import { setTimeout } from 'node:timers/promises'
import type { Machine } from '../../system/machine.ts'
import { day } from '../../system/time.ts'
import { type Blob, type Changes, type Commit, emptyTree, Mirror, type Update } from './git-mirror.ts'
import { lostRace, remoteFailure, wasTurnedDown } from './git-remote.ts'
import { type GitTarget, largestObject, type StoredObject, type Transport } from './transport.ts'

/*
 * docs/formats.md has the layout. A *place* is a ref's name without its prefix. A head or a take has a place to itself,
 * so that a poll downloads no session, and all the objects of an outbox share one.
 */
const hidden = 'refs/baton/v1/'
const branches = 'refs/heads/baton/v1/'
const attempts = 8
/** By default, all that is this old has expired. */
const copiesAreKeptFor = 7 * day

const refsOf = (place: string): string[] => [branches + place, hidden + place]
const placeOfFolder = (folder: string): string => folder.replace('/', '-')
const isShared = (place: string): boolean => !place.includes('/')

function locate(name: string): { place: string; path: string } {
  const [, folder, file] = /^(.+\/.+)\/(.+)$/.exec(name) ?? []
  // In subfolders, so that a change rewrites only small trees.
  return folder && file
    ? { place: placeOfFolder(folder), path: `${file.slice(0, 2)}/${file}` }
    : { place: name, path: 'sealed' }
}

/** What the host has not refused so far. */
interface Allowed {
  hidden: boolean
  deletions: boolean
}

/** Any git remote that this machine may push to. Writes are held back until `flush`, which is one push. */
export class GitTransport implements Transport {
  readonly #machine: Machine
  readonly #target: GitTarget
  readonly #mirror: Mirror
  #held = new Map<string, Changes>()
  #flushing: Promise<unknown> = Promise.resolve()
  /** What this connection has found in each place. */
  readonly #files = new Map<string, Promise<Map<string, Blob>>>()

  constructor(machine: Machine, target: GitTarget, signal?: AbortSignal) {
    this.#machine = machine
    this.#target = target
    this.#mirror = new Mirror(machine, target, signal)
  }

  /** Tries creating and overwriting. The name is always the same, since a host may not let it be deleted. */
  async prepare(): Promise<{ oneWinner: boolean }> {
    for (const content of [Uint8Array.of(1), Uint8Array.of(2), null]) {
      this.#hold('checks/write', content)
      await this.flush()
    }
    return { oneWinner: true }
  }

  async list(folder: string): Promise<StoredObject[]> {
    await this.flush()
    if (folder.includes('/')) {
      const place = placeOfFolder(folder)
      this.#files.delete(place)
      const files = [...(await this.#filesIn(place, true))]
      return files.map(([path, { id }]) => ({ name: `${folder}/${path.split('/').at(-1)}`, version: id }))
    }
    return this.#mirror.use(async () => {
      await this.#fetch([`${folder}/`])
      if (folder === 'heads') await this.#forgetUnused()
      return this.#places(`${folder}/`).flatMap((name) => {
        const commit = this.#find(name)
        return commit ? { name, version: commit.id } : []
      })
    })
  }

  async get(name: string): Promise<Uint8Array | undefined> {
    await this.flush()
    const { place, path } = locate(name)
    const blob = (await this.#filesIn(place)).get(path)
    return blob && blob.size <= largestObject ? this.#mirror.read(blob) : undefined
  }

  async put(name: string, bytes: Uint8Array): Promise<void> {
    this.#hold(name, bytes)
  }

  async remove(name: string): Promise<void> {
    this.#hold(name, null)
  }

  async create(name: string, bytes: Uint8Array): Promise<boolean> {
    await this.flush()
    const { place, path } = locate(name)
    return this.#mirror.use(async () => {
      await this.#fetch(['heads/', place])
      // Two takers meet only at the same ref. So where one device can write only branches, all of them use a branch.
      const allowed = { hidden: ![...this.#mirror.refs.keys()].some((ref) => ref.startsWith(`${branches}heads/`)) }
      const writes = new Map([[place, new Map([[path, bytes]])]])
      return this.#write(writes, { ...allowed, deletions: true }, () => !this.#find(place))
    })
  }

  /** After one has failed, so do all later ones, since their callers may count on what it held. */
  async flush(): Promise<void> {
    const writes = this.#held
    this.#held = new Map()
    const push = async (): Promise<void> => {
      const shrinking = [...writes].flatMap(([place, changes]) => ([...changes.values()].includes(null) ? place : []))
      // Elsewhere the push itself shows whether the local copy is out of date.
      const isUnsure = (place: string): boolean =>
        !this.#find(place) || (shrinking.includes(place) && !this.#mirror.hasFetched(hidden + place))
      await this.#fetch([...writes.keys()].filter(isUnsure))
      await this.#write(writes, { hidden: true, deletions: true })
      await this.#mirror.tidy(shrinking.some(isShared))
    }
    if (writes.size > 0) this.#flushing = this.#flushing.then(() => this.#mirror.use(push))
    await this.#flushing
  }

  close(): void {
    this.#mirror.close()
  }

  #hold(name: string, bytes: Uint8Array | null): void {
    const { place, path } = locate(name)
    this.#held.set(place, (this.#held.get(place) ?? new Map()).set(path, bytes))
  }

  /** A branch comes before a hidden ref. An empty commit stands for a ref that could not be deleted. */
  #find(place: string): Commit | undefined {
    const [commit] = refsOf(place).flatMap((ref) => this.#mirror.refs.get(ref) ?? [])
    return commit?.tree === emptyTree ? undefined : commit
  }

  #places(start: string): string[] {
    const places = [...this.#mirror.refs.keys()].map((ref) => ref.replace(branches, '').replace(hidden, ''))
    return [...new Set(places)].filter((place) => place.startsWith(start))
  }

  async #fetch(starts: string[]): Promise<void> {
    if (starts.length === 0) return
    await this.#mirror.fetch(starts.flatMap(refsOf), starts.some(isShared))
    for (const place of this.#files.keys()) if (!isShared(place)) this.#files.delete(place)
  }

  #filesIn(place: string, afresh = false): Promise<Map<string, Blob>> {
    const read = async (): Promise<Map<string, Blob>> => {
      if (afresh || !this.#mirror.hasFetched(hidden + place)) await this.#fetch([place])
      return this.#mirror.files(this.#find(place)?.tree ?? emptyTree)
    }
    const files = this.#files.get(place) ?? this.#mirror.use(read)
    this.#files.set(place, files)
    return files
  }

  /** An outbox's objects are fetched only while it offers something, so their last copy would stay for good. */
  async #forgetUnused(): Promise<void> {
    const unused = this.#places('objects-').filter((place) => {
      const madeAt = this.#find(place)?.madeAt ?? Infinity
      return madeAt < this.#machine.now() - copiesAreKeptFor || !this.#find(place.replace('objects-', 'heads/'))
    })
    await this.#mirror.forget(unused.flatMap(refsOf))
  }

  /** Pushes until it has all gone through. Returns false as soon as it is no longer `isWanted`. */
  async #write(writes: Map<string, Changes>, allowed: Allowed, isWanted = (): boolean => true): Promise<boolean> {
    for (const place of writes.keys()) this.#files.delete(place)
    for (let attempt = 1; isWanted(); attempt++) {
      const updates: Update[] = []
      for (const [place, changes] of writes) updates.push(...(await this.#plan(place, changes, allowed)))
      const failure = updates.length > 0 ? await this.#mirror.push(updates) : undefined
      if (failure === undefined) return true
      if (!wasTurnedDown(failure) || attempt === attempts) throw remoteFailure(this.#target, failure)
      if (lostRace(failure)) await setTimeout(Math.random() * 50 * 2 ** attempt)
      await this.#fetch([...writes.keys()])
      if (lostRace(failure) || updates.some(({ ref, from }) => this.#mirror.refs.get(ref)?.id !== from)) continue
      if (updates.some(({ to }) => !to)) allowed.deletions = false
      else if (updates.some(({ ref }) => ref.startsWith(hidden))) allowed.hidden = false
      else throw remoteFailure(this.#target, failure)
    }
    return false
  }

  async #plan(place: string, changes: Changes, allowed: Allowed): Promise<Update[]> {
    const { refs } = this.#mirror
    const before = this.#find(place)?.tree ?? emptyTree
    const { id, tree } = await this.#mirror.commit(before, changes)
    const update = (ref: string, to?: string): Update => ({ ref, from: refs.get(ref)?.id, to })
    if (tree === before) return []
    if (tree === emptyTree && allowed.deletions)
      return refsOf(place).flatMap((ref) => (refs.has(ref) ? update(ref) : []))
    return [update((allowed.hidden && !refs.has(branches + place) ? hidden : branches) + place, id)]
  }
}
