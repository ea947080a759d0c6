import { existsSync, readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { type FSWatcher, watch } from 'chokidar'
import { agents } from '../agents/index.ts'
import { messageOf } from '../system/errors.ts'
import type { Machine } from '../system/machine.ts'
import { clearProblem, recordProblem } from '../system/problems.ts'
import type { Baton } from './baton.ts'
import { consultedFolder } from './outside.ts'

const settleMs = 100
/** Catches what no watcher tells: a killed process, a store that appears, a folder past the limit. */
const rescanMs = 30_000
/** When watching fails, or no store exists yet to watch. */
const pollMs = 3000
const maxWatchers = 200
/** The running and latest sessions, whose status is followed. */
const maxFollowed = 500

/** The folders in which agents write, the ones that changed last first. */
async function foldersToWatch(machine: Machine): Promise<string[]> {
  const folders: { folder: string; rank: number }[] = []
  function add(folder: string, depth: number, isRoot: boolean): void {
    try {
      folders.push({ folder, rank: isRoot ? Number.MAX_VALUE : statSync(folder).mtimeMs })
      const entries = depth > 0 ? readdirSync(folder, { withFileTypes: true }) : []
      for (const entry of entries) if (!entry.isFile()) add(join(folder, entry.name), depth - 1, false)
    } catch {
      // Discovery names a folder that cannot be read.
    }
  }
  const roots = [{ folder: consultedFolder(machine), depth: 0 }]
  for (const agent of Object.values(agents)) roots.push(...((await agent.reader()).watched?.(machine) ?? []))
  for (const { folder, depth } of roots) if (existsSync(folder)) add(folder, depth, true)
  return folders
    .sort((a, b) => b.rank - a.rank)
    .slice(0, maxWatchers)
    .map(({ folder }) => folder)
}

/**
 * Keeps the catalog up to date. `onChange` gets the ids of sessions whose transcript or status changed: after the first
 * refresh, and while a long one is under way. Only folders are watched, and each tells of its own files.
 */
export function watchCatalog(
  { machine, catalog }: Baton,
  onChange: (changed: string[]) => void,
): { close(): Promise<void> } {
  catalog.staysFree = true
  const closing = new AbortController()
  const watchers = new Map<string, FSWatcher>()
  let statuses: Map<string, string> | undefined
  let failing = false
  let timer: NodeJS.Timeout | undefined
  let scanning: Promise<void> | undefined
  let due = false
  let restMs = 0

  function soon(): void {
    if (due || closing.signal.aborted) return
    due = true
    if (!scanning) schedule(Math.max(settleMs, restMs))
  }

  function schedule(delay: number): void {
    clearTimeout(timer)
    timer = setTimeout(() => {
      due = false
      scanning = scan().finally(() => {
        scanning = undefined
        const idleMs = failing || watchers.size === 0 ? pollMs : rescanMs
        if (!closing.signal.aborted) schedule(due ? Math.max(settleMs, restMs) : idleMs)
      })
    }, delay)
  }

  async function follow(): Promise<void> {
    const folders = new Set(await foldersToWatch(machine))
    for (const [folder, watcher] of watchers) {
      if (!folders.has(folder) && watchers.delete(folder)) await watcher.close()
    }
    const added = [...folders].filter((folder) => !watchers.has(folder))
    await Promise.all(
      added.map(
        (folder) =>
          new Promise<void>((ready) => {
            const watcher = watch(folder, {
              ignoreInitial: true,
              depth: 0,
              ignored: (path, stats) => !!stats && join(path) !== folder,
            })
            watchers.set(folder, watcher)
            // SQLite's shared memory changes whenever it is read.
            watcher.on('raw', (_event, name) => name?.endsWith('-shm') || soon()).on('ready', ready)
            watcher.on('error', () => {
              failing = true
              ready()
            })
          }),
      ),
    )
  }

  async function scan(): Promise<void> {
    try {
      await follow()
      const started = performance.now()
      const onRead = (changed: string[], done: number, total: number): void => void (done < total && onChange(changed))
      const { changed, bytesRead } = await catalog.refresh({ signal: closing.signal, onRead })
      const before = statuses
      // With the time, since another process may have done the reading.
      statuses = new Map(
        catalog
          .list({ limit: maxFollowed })
          .map(({ id, status, updatedAt, bytes }) => [id, `${status} ${updatedAt} ${bytes}`]),
      )
      const ids = new Set(changed)
      for (const [id, status] of statuses) if (before && before.get(id) !== status) ids.add(id)
      for (const id of before?.keys() ?? []) if (!statuses.has(id)) ids.add(id)
      // However busy the agents are, scanning takes at most half of one core.
      restMs = bytesRead > 16e6 ? 0 : Math.min(pollMs, performance.now() - started)
      clearProblem(machine, 'catalog')
      if (!closing.signal.aborted && (ids.size > 0 || !before)) onChange([...ids])
    } catch (error) {
      if (!closing.signal.aborted) recordProblem(machine, 'catalog', `Sessions could not be read: ${messageOf(error)}`)
    }
  }

  schedule(0)
  return {
    async close() {
      closing.abort()
      clearTimeout(timer)
      await scanning
      await Promise.all([...watchers.values()].map((watcher) => watcher.close()))
    },
  }
}
