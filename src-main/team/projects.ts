import { basename } from 'node:path'
import type { Store } from '../store/store.ts'
import { askGit } from '../system/git.ts'
import type { Machine } from '../system/machine.ts'
import { locateFolder } from '../system/worktree.ts'
import { shortId } from './ids.ts'

/** What makes a project the same one on every machine. Outside git it has only a name. */
export interface ProjectIdentity {
  name: string
  /** `host/owner/repository`, without scheme or credentials. */
  remote: string | null
  rootCommit: string | null
}

export interface Project extends ProjectIdentity {
  id: string
  /** Its main checkout on this machine. */
  folder: string
}

const select = 'SELECT id, name, folder, remote, root_commit AS rootCommit FROM projects'

/** One spelling for the SSH and HTTPS addresses of a repository. */
export function plainRemote(url: string): string {
  const address = url.includes('://')
    ? url.replace(/^\w[\w+]*:\/\/([^/]*@)?/, '').replace(/^([^/:]+):\d*\//, '$1/')
    : url.replace(/^(?:[^/@]+@)?([^/:]{2,}):\/?/, '$1/')
  return address.replace(/(\.git)?\/*$/, '').toLowerCase()
}

export function readProjectIdentity(machine: Machine, folder: string): ProjectIdentity {
  const { root, worktree } = locateFolder(machine, folder)
  const urls = askGit(machine, worktree, 'config', '--get-regexp', '^remote\\..*\\.url$')?.split('\n') ?? []
  const url = (urls.find((line) => line.startsWith('remote.origin.')) ?? urls[0])?.replace(/^\S+ /, '')
  // A remote that is a folder, or a cloud container's own proxy, means nothing on another machine.
  const isLocal = /^(file:|[./\\~]|\w:[\\/]|http:\/\/([^/]*@)?127\.0\.0\.1:\d+\/)/
  const remote = url && !isLocal.test(url) ? plainRemote(url) : null
  const rootCommit = askGit(machine, worktree, 'rev-list', '--first-parent', '--max-parents=0', 'HEAD') || null
  return { name: basename(root), remote, rootCommit }
}

/** Remotes decide where both have one, since projects made from one template share a root commit. */
export function sameProject(a: ProjectIdentity, b: ProjectIdentity): boolean {
  if (a.remote && b.remote) return a.remote === b.remote
  return a.rootCommit !== null && a.rootCommit === b.rootCommit
}

/** For choosing where an arrival goes. A copy that lost the remote and got another name may have become its own project. */
export const surelySameProject = (a: ProjectIdentity, b: ProjectIdentity): boolean =>
  sameProject(a, b) && (!a.remote === !b.remote || a.name === b.name)

export function listProjects(store: Store): Project[] {
  return store.all<Project>(`${select} ORDER BY name, rowid`)
}

/** The project that holds a folder, if Baton has met it. */
export function findProject(store: Store, folder: string): Project | undefined {
  const known = store.get<Project>(`${select} WHERE folder = ?`, locateFolder(store.machine, folder).root)
  if (known) return known
  const projects = listProjects(store)
  if (projects.length === 0) return undefined
  const identity = readProjectIdentity(store.machine, folder)
  return projects.find((project) => sameProject(project, identity))
}

/** The project that holds a folder, recorded if it is new. */
export function ensureProject(store: Store, folder: string): Project {
  const { root } = locateFolder(store.machine, folder)
  const identity = readProjectIdentity(store.machine, folder)
  return store.write(() => {
    const projects = listProjects(store)
    const known = projects.find((one) => one.folder === root) ?? projects.find((one) => sameProject(one, identity))
    // A repository can gain its first commit or remote after Baton met it.
    const project: Project = {
      ...(known ?? { id: shortId(8), name: identity.name, folder: root }),
      remote: identity.remote ?? known?.remote ?? null,
      rootCommit: identity.rootCommit ?? known?.rootCommit ?? null,
    }
    if (project.remote !== known?.remote || project.rootCommit !== known.rootCommit) {
      store.run(
        `INSERT INTO projects (id, name, folder, remote, root_commit) VALUES (@id, @name, @folder, @remote, @rootCommit)
         ON CONFLICT (id) DO UPDATE SET remote = @remote, root_commit = @rootCommit`,
        project,
      )
    }
    return project
  })
}

/** A project whose new folder Baton knows as another stays as it is. */
export function moveProject(store: Store, id: string, folder: string): void {
  store.run('UPDATE OR IGNORE projects SET folder = ? WHERE id = ?', folder, id)
}

export const getProjectName = (store: Store, id: string): string =>
  store.get<{ name: string }>('SELECT name FROM projects WHERE id = ?', id)?.name ?? ''
