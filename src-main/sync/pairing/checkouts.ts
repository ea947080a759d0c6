import type { Baton } from '../../catalog/baton.ts'
import { guessFolders } from '../../install/folders.ts'
import { isFolder } from '../../system/files.ts'
import { findCheckoutRoot, locateFolder } from '../../system/worktree.ts'
import { listProjects, type ProjectIdentity, readProjectIdentity, surelySameProject } from '../../team/projects.ts'

export interface Checkout extends ProjectIdentity {
  folder: string
}

/** Each costs two runs of git. */
const mostExamined = 60

function checkoutsAmong({ machine }: Baton, folders: string[]): Checkout[] {
  const roots = [...new Set(folders)].filter(isFolder).map((folder) => locateFolder(machine, folder).root)
  return [...new Set(roots)]
    .filter((root) => findCheckoutRoot(root))
    .slice(0, mostExamined)
    .map((folder) => ({ ...readProjectIdentity(machine, folder), folder }))
}

/** The git checkouts that agents have worked in here, the person's current one first and then by last use. */
export async function listCheckouts(baton: Baton, near: string, signal?: AbortSignal): Promise<Checkout[]> {
  await baton.catalog.refresh({ signal })
  const worked = baton.catalog.list().flatMap(({ cwd, consulted }) => (consulted ? [] : cwd))
  return checkoutsAmong(baton, [near, ...worked, ...listProjects(baton.store).map(({ folder }) => folder)])
}

/** One checkout here for each of another machine's, where there is one. A fresh clone is found by its like path. */
export function matchCheckouts(baton: Baton, ours: Checkout[], theirs: Checkout[]): Checkout[] {
  const found = theirs.flatMap((other) => {
    const isSame = (one: Checkout): boolean => surelySameProject(one, other)
    return ours.find(isSame) ?? checkoutsAmong(baton, guessFolders(baton, other.folder)).find(isSame) ?? []
  })
  return [...new Map(found.map((one) => [one.folder, one])).values()]
}
