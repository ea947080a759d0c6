import { statSync } from 'node:fs'
import { readSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { day } from '../system/time.ts'
import {
  ensureProject,
  findProject,
  listProjects,
  type Project,
  type ProjectIdentity,
  sameProject,
} from '../team/projects.ts'
import { markChangedSince } from './tables/changed.ts'
import { markDue } from './tables/state.ts'

export interface SyncedProject extends Project {
  /** Whether what arrives for it is installed without asking. */
  install: boolean
}

/** Outside git a project has only its name to go by. */
export function isSameProject(a: ProjectIdentity, b: ProjectIdentity): boolean {
  const bare = [a, b].every(({ remote, rootCommit }) => !remote && !rootCommit)
  return bare ? a.name === b.name : sameProject(a, b)
}

/** The projects that the person turned on. */
export function listSyncedProjects(store: Store): SyncedProject[] {
  const rows = store.all<{ project: string; install: number }>('SELECT project, install FROM sync_projects')
  const chosen = new Map(rows.map(({ project, install }) => [project, Boolean(install)]))
  return listProjects(store).flatMap((project) => {
    const install = chosen.get(project.id)
    return install === undefined ? [] : { ...project, install }
  })
}

export function turnOn(store: Store, folder: string, install: boolean): SyncedProject {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Refusal('no-folder', `${folder} is not a folder.`)
  }
  const project = ensureProject(store, folder)
  store.write(() => {
    store.insert('sync_projects', { project: project.id, install: Number(install) }, 'REPLACE')
    markDue(store, 'install')
    noticeRecent(store)
  })
  return { ...project, install }
}

/** Returns false if it was not on. */
export function turnOff(store: Store, folder: string): boolean {
  return store.write(() => {
    markDue(store, 'install')
    return store.run('DELETE FROM sync_projects WHERE project = ?', findProject(store, folder)?.id ?? '') > 0
  })
}

/** Makes the next round look at every checkpoint that is recent enough to be sent. */
export function noticeRecent(store: Store): void {
  markChangedSince(store, store.machine.now() - readSettings(store).syncExpiryDays * day)
}
