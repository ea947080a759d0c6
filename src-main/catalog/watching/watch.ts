import type { AgentId } from '../../agents/agent.ts'
import { messageOf } from '../../system/errors.ts'
import { lookUpInBackground } from '../../system/lookups.ts'
import { clearProblem, recordProblem } from '../../system/problems.ts'
import type { Baton } from '../baton.ts'
import { describeRunState } from '../liveness.ts'
import { FolderWatchers } from './folders.ts'
import { GrowthPoller } from './growth.ts'

const settleMs = 100
/** How often to rescan for what folder events miss: a killed process, a subagent's work, or a new store. */
const tickMs = 30_000
/** The shorter interval that is used while folder events cannot be relied on. */
const pollMs = 3000
/** A full scan waits this many times as long as the last one took, so that an idle Baton stays cheap. */
const rest = { watching: 500, polling: 20 }
/** The running and latest sessions, whose status is followed. */
const maxFollowed = 100

/** The changes since the last scan. */
interface News {
  /** Names of transcripts, each of which holds its session's id. */
  names: Set<string>
  /** Stores in which anything may have changed. Null stands for all. */
  stores: Set<AgentId | null>
}

const noNews = (): News => ({ names: new Set(), stores: new Set() })

function cpuMs(): number {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}

class CatalogWatcher {
  readonly #baton: Baton
  readonly #onChange: (changed: string[]) => void
  readonly #folders: FolderWatchers
  readonly #growth: GrowthPoller
  readonly #closing = new AbortController()
  #news = noNews()
  #states: Map<string, string> | undefined
  #lastRescan = { at: Number.NEGATIVE_INFINITY, costMs: 0 }
  #timer: NodeJS.Timeout | undefined
  #scanning: Promise<void> | undefined
  #due = false
  #hasScanned = false

  constructor(baton: Baton, onChange: (changed: string[]) => void) {
    this.#baton = baton
    this.#onChange = onChange
    this.#folders = new FolderWatchers(baton.machine, (store, name) => this.#hear(store, name))
    this.#growth = new GrowthPoller((agent, id) => this.#hear(agent, `${id}.jsonl`))
    this.#schedule(0)
  }

  async close(): Promise<void> {
    this.#closing.abort()
    this.#baton.catalog.isWatched = false
    this.#growth.close()
    clearTimeout(this.#timer)
    await this.#scanning
    await this.#folders.close()
  }

  #hear(store: AgentId | null, name: string): void {
    if (store && /\.jsonl?$/.test(name)) this.#news.names.add(name)
    else this.#news.stores.add(store)
    if (!this.#due && !this.#scanning) this.#schedule(settleMs)
    this.#due = true
  }

  #schedule(delay: number): void {
    clearTimeout(this.#timer)
    if (this.#closing.signal.aborted) return
    this.#timer = setTimeout(async () => {
      const started = performance.now()
      this.#due = false
      this.#scanning = this.#scan().catch((error) => {
        if (!this.#closing.signal.aborted)
          recordProblem(this.#baton.machine, 'catalog', `Sessions could not be read: ${messageOf(error)}`)
      })
      await this.#scanning
      this.#scanning = undefined
      // While agents keep writing, pause for as long as the scan took, so that scanning uses at most half of a core.
      const pause = Math.min(500, Math.max(settleMs, performance.now() - started))
      this.#schedule(this.#due ? pause : this.#folders.reliable ? tickMs : pollMs)
    }, delay)
  }

  async #scan(): Promise<void> {
    const { catalog, machine } = this.#baton
    const { names, stores } = this.#news
    this.#news = noNews()
    // Watchers are slow to start among thousands of files, so the first list does not wait for them.
    if (!this.#hasScanned) this.#due = true
    else if (names.size === 0 || stores.size > 0) for (const store of await this.#folders.update()) stores.add(store)
    this.#hasScanned = true
    const { at, costMs } = this.#lastRescan
    const restMs = this.#folders.reliable ? Math.max(tickMs, costMs * rest.watching) : costMs * rest.polling
    const rescan = stores.has(null) || performance.now() - at >= restMs
    for (const { id } of rescan ? [] : catalog.list({ running: true })) names.add(id)
    const changed =
      rescan || names.size + stores.size > 0 ? await this.#refresh(rescan ? undefined : { names, stores }) : []

    catalog.isWatched = !this.#closing.signal.aborted
    const isFirst = !this.#states
    const ids = new Set([...changed, ...this.#changedStates()])
    clearProblem(machine, 'catalog')
    if (!this.#closing.signal.aborted && (ids.size > 0 || isFirst)) this.#onChange([...ids])
  }

  /** Reads the transcripts that the events point to, or all of them if there were no events. */
  async #refresh(news: News | undefined): Promise<string[]> {
    const named = [...(news?.names ?? [])].join('/')
    const before = cpuMs()
    const { changed, bytesRead } = await this.#baton.catalog.refresh({
      signal: this.#closing.signal,
      wanted: news && ((id, agent) => news.stores.has(agent) || named.includes(id)),
      onRead: (read, done, total) => done < total && this.#onChange(read),
    })
    if (!news)
      this.#lastRescan = { at: performance.now(), costMs: bytesRead > 0 ? this.#lastRescan.costMs : cpuMs() - before }
    return changed
  }

  /** Compares time and size as well as status, since another process may already have indexed the change. */
  #changedStates(): string[] {
    const sessions = this.#baton.catalog.list({ limit: maxFollowed })
    this.#growth.follow(sessions, this.#baton.machine.now())
    const before = this.#states
    const now = new Map(
      sessions.map((session) => [session.id, `${describeRunState(session)} ${session.updatedAt} ${session.bytes}`]),
    )
    this.#states = now
    return before ? [...now.keys(), ...before.keys()].filter((id) => now.get(id) !== before.get(id)) : []
  }
}

/**
 * Keeps the catalog up to date. `onChange` gets the ids of sessions whose transcript or status changed. It is called
 * after the first refresh, and also while a long one is under way.
 */
export function watchCatalog(baton: Baton, onChange: (changed: string[]) => void): { close(): Promise<void> } {
  baton.catalog.staysFree = true
  lookUpInBackground()
  const watcher = new CatalogWatcher(baton, onChange)
  return { close: () => watcher.close() }
}
