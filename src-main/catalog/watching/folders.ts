import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { type FSWatcher, watch } from 'chokidar'
import type { AgentId } from '../../agents/agent.ts'
import { agents } from '../../agents/index.ts'
import { inProfile, listProfiles, profilesFolder } from '../../agents/profiles.ts'
import { makePrivateFolder } from '../../system/files.ts'
import type { Machine } from '../../system/machine.ts'
import { consultedFolder } from '../outside.ts'

const maxWatchers = 200

/** Null stands for consulted sessions and new profiles, which may be of any agent. */
type Owner = AgentId | null

/** The folders in which agents write: each store's own, then those that changed last. */
async function findFoldersToWatch(machine: Machine): Promise<Map<string, Owner>> {
  const found: { folder: string; owner: Owner; rank: number }[] = []
  function add(owner: Owner, folder: string, depth: number, isRoot: boolean): void {
    try {
      const stats = statSync(folder, { throwIfNoEntry: false })
      if (!stats?.isDirectory()) return
      found.push({ folder, owner, rank: isRoot ? Number.MAX_VALUE : stats.mtimeMs })
      const entries = depth > 0 ? readdirSync(folder, { withFileTypes: true }) : []
      for (const entry of entries) if (!entry.isFile()) add(owner, join(folder, entry.name), depth - 1, false)
    } catch {
      // An unreadable folder is reported by discovery.
    }
  }
  add(null, consultedFolder(machine), 0, true)
  // The folder must exist to be watched, and a profile that another process adds is to show at once.
  makePrivateFolder(profilesFolder(machine))
  add(null, profilesFolder(machine), 0, true)
  for (const profile of listProfiles(machine)) {
    const reader = await agents[profile.agent].reader()
    for (const { folder, depth } of reader.watched(inProfile(machine, profile))) add(profile.agent, folder, depth, true)
  }
  const chosen = found.sort((a, b) => b.rank - a.rank).slice(0, maxWatchers)
  return new Map(chosen.map(({ folder, owner }) => [folder, owner]))
}

/** Watches folders only, since each tells of its own files, and a watcher for every file ends in EMFILE. */
export class FolderWatchers {
  readonly #machine: Machine
  readonly #onEvent: (owner: Owner, name: string) => void
  readonly #watchers = new Map<string, FSWatcher>()
  #failed = false
  #hasStore = false

  constructor(machine: Machine, onEvent: (owner: Owner, name: string) => void) {
    this.#machine = machine
    this.#onEvent = onEvent
  }

  /** False when watching has failed, or there is no store to watch yet. */
  get reliable(): boolean {
    return !this.#failed && this.#hasStore
  }

  /**
   * Follows folders as they come and go. Returns the owners of new ones, in which anything may have happened unseen.
   */
  async update(): Promise<Owner[]> {
    const folders = await findFoldersToWatch(this.#machine)
    this.#hasStore = [...folders.values()].some((owner) => owner !== null)
    for (const [folder, watcher] of this.#watchers) {
      if (!folders.has(folder) && this.#watchers.delete(folder)) await watcher.close()
    }
    const added = [...folders].filter(([folder]) => !this.#watchers.has(folder))
    await Promise.all(added.map(([folder, owner]) => this.#watch(folder, owner)))
    return added.map(([, owner]) => owner)
  }

  async close(): Promise<void> {
    await Promise.all([...this.#watchers.values()].map((watcher) => watcher.close()))
  }

  #watch(folder: string, owner: Owner): Promise<void> {
    const watcher = watch(folder, { ignoreInitial: true, depth: 0, ignored: (path) => join(path) !== folder })
    this.#watchers.set(folder, watcher)
    // SQLite's shared memory changes whenever it is read.
    watcher.on('raw', (_event, name) => name?.endsWith('-shm') || this.#onEvent(owner, name ?? ''))
    return new Promise((ready) => {
      watcher.on('ready', ready).on('error', () => {
        this.#failed = true
        ready()
      })
    })
  }
}
