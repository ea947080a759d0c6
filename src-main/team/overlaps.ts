import { basename } from 'node:path'
import { agents } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import { LivenessCheck } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import type { Store } from '../store/store.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { locateFile } from '../system/worktree.ts'
import { isOneChain } from './chain-sessions.ts'
import { checkEdit } from './guard.ts'
import { findSessionInstance } from './instances.ts'

/** A file of a project that several running sessions have changed. */
export interface Overlap {
  /** The first session's copy. */
  path: string
  /** From the top of a worktree. */
  target: string
  sessions: string[]
  /** The same sessions, as a person knows them. */
  editors: { session: string; name: string; title: string | null; file: string }[]
  acrossWorktrees: boolean
  /** Whether claims cover every copy, so that it needs no decision. */
  claimed: boolean
}

/** A folder that Baton may not read is reported by `doctor`. */
function unlessClosed<Result>(read: () => Result): Result | undefined {
  try {
    return read()
  } catch (error) {
    if (codeOf(error) !== 'EPERM' && codeOf(error) !== 'EACCES') throw error
    return undefined
  }
}

const instanceOf = (store: Store, session: string) => (store.isNew ? undefined : findSessionInstance(store, session))

export const nameEditor = (store: Store, { id, agent }: Pick<Session, 'id' | 'agent'>): string =>
  instanceOf(store, id)?.id ?? `${agents[agent].name} session ${id}`

/** A replaced session has stopped working on its files. */
export const isReplaced = (store: Store, session: string): boolean => instanceOf(store, session)?.state === 'replaced'

/** Reads what is new in the sessions that may be running, and in no other. */
export async function refreshRunning({ catalog, machine }: Baton): Promise<void> {
  if (catalog.isWatched) return
  const { ids, since } = new LivenessCheck(machine).candidates()
  await catalog.refresh({ since })
  // An open session may have been idle for longer than that.
  for (const id of new Set(ids)) {
    await catalog.find(id, '').catch((error) => {
      if (!(error instanceof Refusal)) throw error
    })
  }
}

/** As of the catalog's last refresh. */
export function findOverlaps({ store, catalog, machine }: Baton): Overlap[] {
  const edits = catalog
    .list({ running: true })
    .filter(({ id }) => !isReplaced(store, id))
    .flatMap((session) => catalog.edits(session).flatMap(({ files }) => files.map((path) => ({ session, path }))))
  const isShared = (group: { session: Session }[]): boolean =>
    group.some(({ session }) => session !== group[0]?.session)
  // Locating a file takes several looks at the disk, so names are compared first.
  const located = [...Map.groupBy(edits, ({ path }) => basename(path).normalize('NFC')).values()]
    .filter(isShared)
    .flat()
    .flatMap(({ session, path }) => {
      const place = unlessClosed(() => locateFile(machine, path, session.cwd))
      return place ? { session, ...place } : []
    })
  return [...Map.groupBy(located, ({ key }) => key).values()].flatMap((group): Overlap | [] => {
    const each = [...new Map(group.map((edit) => [edit.session.id, edit])).values()]
    each.sort((a, b) => a.session.id.localeCompare(b.session.id))
    const sessions = each.map(({ session }) => session.id)
    if (!each[0] || isOneChain(store, sessions)) return []
    const files = [...new Set(group.map(({ file }) => file))]
    return {
      path: each[0].file,
      target: each[0].inner,
      sessions,
      editors: each.map(({ session, file }) => ({
        session: session.id,
        name: nameEditor(store, session),
        title: session.title,
        file,
      })),
      acrossWorktrees: files.length > 1,
      claimed: !store.isNew && files.every((file) => unlessClosed(() => checkEdit(store, { id: '' }, [file]))),
    }
  })
}
