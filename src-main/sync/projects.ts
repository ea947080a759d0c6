import { statSync } from 'node:fs'
import { readSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { isContainer } from '../system/machine.ts'
import { day } from '../system/time.ts'
import { locateFolder } from '../system/worktree.ts'
import {
  ensureProject,
  type Project,
  type ProjectIdentity,
  readProjectIdentity,
  surelySameProject,
} from '../team/projects.ts'
import { markChangedSince } from './tables/sent.ts'
import { markDue } from './tables/state.ts'

/** A checkout that the person turned on, with its worktrees. Other clones of the project are not. */
export interface SyncedProject extends Project {
  /** Whether what arrives for it is installed without asking. */
  install: boolean
}

const isBare = ({ remote, rootCommit }: ProjectIdentity): boolean => !remote && !rootCommit

/** Outside git a project has only its name to go by. */
export const isSameProject = (a: ProjectIdentity, b: ProjectIdentity): boolean =>
  isBare(a) && isBare(b) ? a.name === b.name : surelySameProject(a, b)

export function listSyncedProjects(store: Store): SyncedProject[] {
  const sql = `SELECT project AS id, name, folder, remote, root_commit AS rootCommit, install
    FROM sync_checkouts ORDER BY name, folder`
  return store.all<SyncedProject>(sql).map((row) => ({ ...row, install: Boolean(row.install) }))
}

/** `held` is the repository at `cwd`. One that has taken the place of the one that was turned on is not sent. */
export function isTurnedOn(store: Store, cwd: string, held: ProjectIdentity): boolean {
  if (isContainer(store.machine)) return true
  const { root } = locateFolder(store.machine, cwd)
  const then = listSyncedProjects(store).find(({ folder }) => folder === root)
  if (!then) return false
  return isBare(then) || (['remote', 'rootCommit'] as const).some((fact) => then[fact] && then[fact] === held[fact])
}

export function turnOn(store: Store, folder: string, install: boolean): SyncedProject {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Refusal('no-folder', `${folder} is not a folder.`)
  }
  const { id } = ensureProject(store, folder)
  const checkout = { ...readProjectIdentity(store.machine, folder), folder: locateFolder(store.machine, folder).root }
  store.write(() => {
    store.insert('sync_checkouts', { ...checkout, project: id, install: Number(install) }, 'REPLACE')
    markDue(store, 'head', 'install')
    noticeRecent(store)
  })
  return { ...checkout, id, install }
}

/** Returns false if it was not on. */
export function turnOff(store: Store, root: string): boolean {
  if (isContainer(store.machine))
    throw new Refusal('container', 'A container sends all its sessions. `baton sync stop` ends that.')
  markDue(store, 'head', 'install')
  return store.run('DELETE FROM sync_checkouts WHERE folder = ?', root) > 0
}

export function noteSentProjects(store: Store, code: string, projects: ProjectIdentity[]): void {
  store.update('sync_devices', { sends: JSON.stringify(projects) }, { code })
}

/** The person's other devices that have said that they do not send this project by themselves, or any at all. */
export function listNotSending(store: Store, project?: ProjectIdentity): string[] {
  const sql = 'SELECT coalesce(label, name) AS name, sends FROM sync_devices WHERE sends IS NOT NULL AND NOT teammate'
  const isMeant = (sent: ProjectIdentity): boolean => !project || isSameProject(sent, project)
  return store
    .all<{ name: string; sends: string }>(sql)
    .flatMap(({ name, sends }) => (JSON.parse(sends).some(isMeant) ? [] : name))
}

/** Makes the next round look at every checkpoint that is recent enough to be sent. */
export function noticeRecent(store: Store): void {
  markChangedSince(store, store.machine.now() - readSettings(store).syncExpiryDays * day)
}
