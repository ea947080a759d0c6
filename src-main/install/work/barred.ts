import { resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import { agents } from '../../agents/index.ts'
import { privateFolders } from '../../checkpoints/work/changes.ts'
import { foldedName, linkStaysInside, specialOnWindows, staysInside } from '../../git/paths.ts'
import { gitModes } from '../../git/status.ts'
import { foldersAbove } from '../../git/tree.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import { streamOf } from '../../system/streams.ts'
import type { Goal, Skip, WorkTarget } from './goals.ts'

const settingsPaths = [
  '.husky',
  '.githooks',
  '.gitconfig',
  ...Object.values(agents).flatMap((agent) => agent.settingsPaths),
]

/** Whether an agent or git would take settings or hooks from this path, and so run what it says. */
export function holdsSettings(path: string): boolean {
  const whole = `/${path.split('/').map(foldedName).join('/')}/`
  return settingsPaths.some((part) => whole.includes(`/${part}/`))
}

async function linksOutside({ git, snapshot, to }: WorkTarget, { path, file, index }: Goal): Promise<boolean> {
  const [mode, object = ''] = to.get(path)?.split(' ') ?? []
  const links = [
    file === 'link' && snapshot.read(`work/${path}`),
    index === 'link' && snapshot.read(`staged/${path}`),
    file === 'commit' && mode === gitModes.link && git.stream(['cat-file', 'blob', object]),
  ]
  for (const link of links) if (link && !linkStaysInside(path, await text(streamOf(link)))) return true
  return false
}

/**
 * Returns a function that says why a path must not be written. It is stricter for a checkpoint from another machine.
 */
export function createBarredCheck(target: WorkTarget): (goal: Goal) => Promise<Skip['why'] | undefined> {
  const { git, restoring, withSettings } = target
  const { machine, root } = git
  const folders = [...privateFolders(machine), git.ask('config', '--type=path', 'core.hooksPath') ?? root]
  const guarded = folders.flatMap((folder) => pathWithin(root, realPath(resolve(root, folder)))?.toLowerCase() || [])
  const onWindows = machine.platform === 'win32'
  return async (goal) => {
    const { path } = goal
    if (!staysInside(path) || path.includes('\ufffd') || (onWindows && specialOnWindows(path))) return 'name'
    if (foldersAbove(`${path.toLowerCase()}/`).some((folder) => guarded.includes(folder))) return 'settings'
    if (restoring) return undefined
    if (!withSettings && holdsSettings(path)) return 'settings'
    // Making a link takes a privilege on Windows.
    return (onWindows && goal.file === 'link') || (await linksOutside(target, goal)) ? 'link' : undefined
  }
}
