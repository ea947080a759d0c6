import { globSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import type { Baton } from '../catalog/baton.ts'
import type { Manifest } from '../checkpoints/manifest.ts'
import { isFolder, realPath } from '../system/files.ts'
import { homeFolder } from '../system/machine.ts'
import type { Watch } from '../system/streams.ts'
import { findCheckoutRoot, locateFolder } from '../system/worktree.ts'
import { listProjects, readProjectIdentity, surelySameProject } from '../team/projects.ts'
import type { InstallOptions } from './options.ts'

/** How many folders to examine at most, since each costs two runs of git. */
const mostAsked = 60

export const hasIdentity = ({ project }: Manifest): boolean => project.remote !== null || project.rootCommit !== null

const hasFiles = ({ work }: Manifest): boolean => Boolean(work?.changes.length || work?.siblings?.length)

/** Tries each ending of the sender's path under this home folder, since people lay out their machines alike. */
export function guessFolders(baton: Baton, cwd: string): string[] {
  const names = cwd.split(/[\\/]/).filter((name) => name && name !== '..')
  return names.slice(-8).map((_, at, last) => join(homeFolder(baton.machine), ...last.slice(at)))
}

/** The checkouts within three levels of the home folder, nearest first. */
function listClonesAtHome({ machine }: Baton): string[] {
  const patterns = ['*', '*/*', '*/*/*'].map((level) => `${level}/.git`)
  const exclude = (path: string): boolean => ['node_modules', 'Library'].includes(basename(path))
  const cwd = homeFolder(machine)
  return patterns.flatMap((pattern) => globSync(pattern, { cwd, exclude }).map((git) => join(cwd, dirname(git))))
}

function checkoutsAmong(baton: Baton, { project, work }: Manifest, folders: string[]): string[] {
  const checkouts = [
    ...new Set([...new Set(folders)].filter(isFolder).map((folder) => locateFolder(baton.machine, folder).worktree)),
  ]
  const likely = (folder: string, at: number): boolean => at < mostAsked || basename(folder) === project.name
  return checkouts
    .filter((folder) => findCheckoutRoot(folder))
    .filter(likely)
    .filter((folder) => surelySameProject(readProjectIdentity(baton.machine, folder), project))
    .map((folder) => (work?.folder && isFolder(join(folder, work.folder)) ? join(folder, work.folder) : folder))
}

/**
 * The folders that hold the checkpoint's project on this machine, best first. `near` is the person's current folder.
 */
async function findMatchingFolders(
  baton: Baton,
  manifest: Manifest,
  { near, searchHome }: InstallOptions,
  watch: Watch,
): Promise<string[]> {
  if (!hasIdentity(manifest)) {
    // Outside git only the path matches, which is too little evidence to write files there unasked.
    return isFolder(manifest.cwd) && !hasFiles(manifest) ? [realPath(manifest.cwd)] : []
  }
  const search = (): string[] =>
    checkoutsAmong(baton, manifest, [
      ...(near ? [near] : []),
      ...listProjects(baton.store).map(({ folder }) => folder),
      ...baton.catalog.list().map(({ cwd }) => cwd),
      ...guessFolders(baton, manifest.cwd),
    ])
  const found = search()
  if (found.length > 0) return found
  await baton.catalog.refresh({ signal: watch.signal })
  const refreshed = search()
  if (refreshed.length > 0) return refreshed
  const clones = searchHome ? checkoutsAmong(baton, manifest, listClonesAtHome(baton)) : []
  // Last of all, since on a shared disk this is the sender's own checkout.
  return clones.length > 0 ? clones : checkoutsAmong(baton, manifest, [manifest.cwd])
}

/** The folder that the person named, else the first of `formerly` that is still there, else one of the project's. */
export async function chooseFolder(
  baton: Baton,
  manifest: Manifest,
  formerly: string[],
  options: InstallOptions,
  watch: Watch,
): Promise<{ folders: string[]; chosen?: string }> {
  const { cwd } = options
  const former = formerly.find(isFolder) ?? formerly[0]
  const usual = [cwd ?? former ?? ''].filter(isFolder).map(realPath)
  const folders =
    cwd !== undefined || usual.length > 0 ? usual : await findMatchingFolders(baton, manifest, options, watch)
  // With no files to write, a conversation can stay or come back where it was, although that folder is gone.
  const needsFolder = cwd !== undefined || hasFiles(manifest)
  return { folders, chosen: folders[0] ?? (needsFolder ? undefined : former) }
}
