import { dirname } from 'node:path'
import type { Store } from '../store/store.ts'
import { pathWithin, realPath } from '../system/files.ts'
import { isAlive } from '../system/processes.ts'
import { findCheckoutRoot } from '../system/worktree.ts'
import { listClaimsAt, whatToDoAbout } from './claims.ts'
import { describeTakeover, endOfChain, findSessionInstance, getInstance, type Instance } from './instances.ts'
import { createStatusReader, holdsClaims } from './leases.ts'
import { findKnownSession } from './sessions.ts'
import { covers, indexKey } from './targets.ts'

/** A path and the folders above it, up to a linked worktree's top: one that lies inside another is not part of it. */
function pathsAbove(file: string): string[] {
  const paths = [file]
  for (let path = file; dirname(path) !== path; ) {
    path = dirname(path)
    paths.push(path)
    if ((findCheckoutRoot(path) ?? path) !== path) break
  }
  return paths.map(indexKey)
}

/** The fence stands while whoever took over is starting, at work, or on another device. */
export function isFenced(store: Store, instance: Instance): boolean {
  if (instance.state !== 'replaced' || !instance.fenced) return false
  const end = endOfChain(store, instance)
  return end.elsewhere !== null || createStatusReader(store)(end).state !== 'gone'
}

export function buildFenceNotice(store: Store, instance: Instance): string {
  const back = instance.elsewhere ? ', with `baton take`, `baton sync receive` or `baton sync keep`,' : ''
  return `This session (${instance.id}) was replaced: ${describeTakeover(store, instance)}. Do not change files in ${instance.worktree}, by tool or by shell. You can still read and answer questions. The person can hand the work back${back} or lift this fence in Baton.`
}

/** Why a session may not go on by itself once its usage limit has lifted, or undefined if it may. */
export function checkWaking(store: Store, session: string): string | undefined {
  const instance = findSessionInstance(store, session)
  if (instance?.state !== 'replaced') return undefined
  return `This session does not go on by itself, since it was replaced: ${describeTakeover(store, instance)}. You can hand the work back in Baton.`
}

/** After `/clear` the same terminal holds a new session, which its own earlier claims must not block. */
function sameTerminal(store: Store, holder: Instance, pid: number | undefined): boolean {
  const session = holder.session ? findKnownSession(store, holder.session) : undefined
  if (pid === undefined || session?.pid !== pid || session.pidStart === null) return false
  return isAlive(store.machine, { pid, start: session.pidStart })
}

/**
 * Why a session may not write these files (absolute paths), or undefined if it may. It only reads.
 * `pid` is given only where one process holds one session at a time.
 */
export function checkEdit(store: Store, session: { id: string; pid?: number }, files: string[]): string | undefined {
  const own = findSessionInstance(store, session.id)
  const fence = own && isFenced(store, own) ? own : undefined
  for (const file of files.map(realPath)) {
    const above = pathsAbove(file)
    if (fence && above.includes(indexKey(fence.worktree))) return buildFenceNotice(store, fence)
    for (const claim of listClaimsAt(store, above)) {
      if (claim.holder === own?.id || !covers(claim, file)) continue
      const holder = getInstance(store, claim.holder)
      if (sameTerminal(store, holder, session.pid) || !holdsClaims(store, holder)) continue
      return whatToDoAbout(claim, pathWithin(claim.worktree, file) ?? file)
    }
  }
  return undefined
}
