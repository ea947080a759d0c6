import { resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import { agents } from '../../agents/index.ts'
import { privateFolders } from '../../checkpoints/work/changes.ts'
import { findEncrypted } from '../../checkpoints/work/encrypted.ts'
import { foldedName, linkStaysInside, specialOnWindows, staysInside } from '../../git/paths.ts'
import { gitModes } from '../../git/status.ts'
import { foldersAbove } from '../../git/tree.ts'
import { pathWithin, realPath } from '../../system/files.ts'
import { streamOf } from '../../system/streams.ts'
import type { Skip } from './goals.ts'
import type { Goal, WorkTarget } from './target.ts'

const settingsPaths = [
  '.husky',
  '.githooks',
  '.gitconfig',
  // Skills, agents and prompts that several agents load. Each can grant tools or run commands.
  '.agents',
  '.github/agents',
  '.github/chatmodes',
  '.github/prompts',
  '.github/skills',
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

/** The files that git should encrypt, but has no key for here. A commit would store them in the clear. */
async function findLocked({ git, work, inGit }: WorkTarget): Promise<Set<string>> {
  const plain = inGit ? work.changes.filter(({ file }) => file && file !== 'omitted') : []
  const here = await findEncrypted(
    git,
    plain.map(({ path }) => path),
  )
  const byFilter = Map.groupBy(plain, ({ path, encrypted }) => encrypted ?? here.get(path))
  const works = (filter: string): boolean =>
    ['clean', 'process'].some((key) => git.ask('config', `filter.${filter}.${key}`))
  return new Set(
    [...byFilter].flatMap(([filter, all]) => (filter && !works(filter) ? all.map(({ path }) => path) : [])),
  )
}

/**
 * Returns a function that says why a path must not be written. It is stricter for a checkpoint from another machine.
 */
export async function createBarredCheck(target: WorkTarget): Promise<(goal: Goal) => Promise<Skip['why'] | undefined>> {
  const { git, restoring, withSettings } = target
  const locked = await findLocked(target)
  const { machine, root } = git
  // All values, since the last is Baton's own, which turns hooks off.
  const hooks = git.ask('config', '--get-all', '--type=path', 'core.hooksPath')?.split('\n') ?? []
  const folders = [...privateFolders(machine), ...hooks]
  const guarded = folders.flatMap((folder) => pathWithin(root, realPath(resolve(root, folder)))?.toLowerCase() || [])
  const onWindows = machine.platform === 'win32'
  return async (goal) => {
    const { path } = goal
    if (!staysInside(path) || path.includes('\ufffd') || (onWindows && specialOnWindows(path))) return 'name'
    if (foldersAbove(`${path.toLowerCase()}/`).some((folder) => guarded.includes(folder))) return 'settings'
    if (locked.has(path)) return 'locked'
    if (restoring) return undefined
    if (!withSettings && holdsSettings(path)) return 'settings'
    // Making a link takes a privilege on Windows.
    return (onWindows && goal.file === 'link') || (await linksOutside(target, goal)) ? 'link' : undefined
  }
}
