import { existsSync } from 'node:fs'
import { basename, dirname, resolve } from 'node:path'
import type { Baton } from '../catalog/baton.ts'
import { type Relocation, readRelocations, relocatedPath } from '../catalog/relocations.ts'
import { type Consent, fingerprintOf, refuseIfChanged, withConsent } from '../journal/consent.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { isFolder, realPath } from '../system/files.ts'
import { askGit } from '../system/git.ts'
import type { Machine } from '../system/machine.ts'
import { commandLine } from '../system/shell.ts'
import { count, listUnder } from '../system/text.ts'
import { locateFolder } from '../system/worktree.ts'
import { carryClaims } from '../team/claims.ts'
import { listInstances, moveToFolder } from '../team/instances.ts'
import { listProjects, moveProject } from '../team/projects.ts'
import { listSessionFolders, moveSession } from '../team/sessions.ts'

type Move = Pick<Relocation, 'from' | 'to'>

export interface Relocated extends Move {
  sessions: number
  /** Commands for the person to run, since git links a repository and its worktrees by their old paths. */
  repairs: string[]
}

/**
 * A subfolder stands for its project: for `shop/web` to `store/web` it is `shop` that moved, if that is gone too. The
 * folders above a project hold others, which the person did not name.
 */
function widen(machine: Machine, { from, to }: Move): Move {
  const isInside = locateFolder(machine, to).worktree !== to
  const climbs = isInside && basename(from) === basename(to) && !existsSync(dirname(from))
  return climbs ? widen(machine, { from: dirname(from), to: dirname(to) }) : { from, to }
}

/** The team's projects, sessions and instances in the old folder, each with the step that moves it. */
function listFollowers(store: Store, move: Move): { id: string; follow(): void }[] {
  const following = <Row extends { id: string }>(
    rows: Row[],
    folderOf: (row: Row) => string,
    put: (row: Row, folder: string) => void,
  ) =>
    rows.flatMap((row) => {
      const folder = relocatedPath(move, folderOf(row))
      return folder === folderOf(row) ? [] : { id: row.id, follow: () => put(row, folder) }
    })
  return [
    ...following(
      listProjects(store),
      ({ folder }) => folder,
      ({ id }, folder) => moveProject(store, id, folder),
    ),
    ...following(
      listSessionFolders(store),
      ({ cwd }) => cwd,
      ({ id }, cwd) => moveSession(store, id, cwd),
    ),
    ...following(
      listInstances(store),
      ({ cwd }) => cwd,
      (instance, cwd) => carryClaims(store, instance, moveToFolder(store, instance.id, cwd)),
    ),
  ]
}

function listRepairs(machine: Machine, move: Move, folders: string[]): string[] {
  const roots = [move.to, ...folders.filter(isFolder)].map((folder) => locateFolder(machine, folder).root)
  return [...new Set(roots)].flatMap((root) => {
    const listed = askGit(machine, root, 'worktree', 'list', '--porcelain') ?? ''
    const linked = [...listed.matchAll(/^worktree (.+)$/gm)].slice(1).map(([, path = '']) => resolve(path))
    const isBroken = (path: string): boolean => !existsSync(path) || !askGit(machine, path, 'rev-parse', '--git-dir')
    const broken = linked
      .filter(isBroken)
      .map((path) => relocatedPath(move, path))
      .filter(isFolder)
    return broken.length > 0 ? commandLine(machine.platform, ['git', '-C', root, 'worktree', 'repair', ...broken]) : []
  })
}

/** Points every session in a folder that moved, or below it, to the new place. No agent's file is changed. */
export function relocate(baton: Baton, oldFolder: string, newFolder: string, consent: Consent): Promise<Relocated> {
  const { store, catalog, machine } = baton
  if (!isFolder(newFolder)) throw new Refusal('no-folder', `There is no folder ${newFolder}.`)
  const move = widen(machine, { from: oldFolder, to: realPath(newFolder) })

  async function plan() {
    await catalog.refresh()
    const rows = catalog.below(move)
    const sessions = [...new Map(rows.flatMap((row) => (row.parent ? [] : [[row.id, row]]))).values()]
    if (sessions.length === 0) throw new Refusal('no-session', `No session ran in ${oldFolder} or below it.`)
    const lines = [...Map.groupBy(sessions, ({ cwd }) => cwd)].map(([cwd, own]) => {
      const target = relocatedPath(move, cwd)
      return `${count(own.length, 'session')}: ${cwd} → ${target}${isFolder(target) ? '' : ', which does not exist'}`
    })
    const text = listUnder('These sessions move, with their claims:', lines.sort(), lines.length).join('\n')
    return { rows, sessions: sessions.length, text, fingerprint: fingerprintOf(lines) }
  }

  return withConsent(consent, plan, async (shown) => {
    const { rows, sessions, fingerprint } = await plan()
    refuseIfChanged(shown, fingerprint)
    store.write(() => {
      const followers = listFollowers(store, move)
      for (const { follow } of followers) follow()
      const transcripts = [...new Set(rows.flatMap(({ id, foundAs }) => [id, foundAs]))]
      const relocation = { ...move, transcripts, followers: followers.map(({ id }) => id) }
      catalog.relocate([...readRelocations(machine), relocation], relocation)
    })
    await catalog.refresh()
    const folders = [...new Set(rows.map(({ cwd }) => relocatedPath(move, cwd)))]
    return { ...move, sessions, repairs: listRepairs(machine, move, folders) }
  })
}

/** Takes back the newest move. Sessions that began in the new folder stay there. */
export async function undoRelocate({ store, catalog, machine }: Baton): Promise<Move> {
  const relocations = readRelocations(machine)
  const last = relocations.at(-1)
  if (!last?.followers) throw new Refusal('nothing-to-undo', 'There is no relocate that can be undone.')
  const { from, to, followers } = last
  store.write(() => {
    for (const { id, follow } of listFollowers(store, { from: to, to: from })) if (followers.includes(id)) follow()
    catalog.relocate(relocations.slice(0, -1), last)
  })
  await catalog.refresh()
  return { from, to }
}
