import { existsSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import type { Baton } from '../catalog/baton.ts'
import { relocatedPath } from '../catalog/relocations.ts'
import { Refusal } from '../system/errors.ts'
import { isFolder, realPath } from '../system/files.ts'
import { carryClaims } from '../team/claims.ts'
import { listInstances, moveToFolder } from '../team/instances.ts'
import { moveProjects } from '../team/projects.ts'
import { moveSessions } from '../team/sessions.ts'

export interface Relocated {
  from: string
  to: string
  sessions: number
}

/** Finds the topmost folder that moved. For `old/shop/web` to `new/store/web` it is `old/shop`, if that is gone too. */
function widen(from: string, to: string): { from: string; to: string } {
  const climbs = basename(from) === basename(to) && !existsSync(dirname(from)) && dirname(to) !== dirname(dirname(to))
  return climbs ? widen(dirname(from), dirname(to)) : { from, to }
}

/** Points every session in a folder that moved, or below it, to the new place. No agent's file is changed. */
export async function relocate(baton: Baton, oldFolder: string, newFolder: string): Promise<Relocated> {
  const { store, catalog } = baton
  if (!isFolder(newFolder)) throw new Refusal('no-folder', `There is no folder ${newFolder}.`)
  const move = widen(oldFolder, realPath(newFolder))
  const moved = (folder: string): string => relocatedPath(move, folder)
  await catalog.refresh()
  const sessions = catalog.relocate(move)
  if (sessions === 0) throw new Refusal('no-session', `No session ran in ${oldFolder} or below it.`)
  store.write(() => {
    moveProjects(store, moved)
    moveSessions(store, moved)
    for (const instance of listInstances(store).filter(({ cwd }) => moved(cwd) !== cwd))
      carryClaims(store, instance, moveToFolder(store, instance.id, moved(instance.cwd)))
  })
  await catalog.refresh()
  return { ...move, sessions }
}
