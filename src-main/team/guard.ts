import { dirname } from 'node:path'
import type { Store } from '../store/store.ts'
import { pathWithin, realPath } from '../system/files.ts'
import { isAlive } from '../system/processes.ts'
import { rootOfCheckout } from '../system/worktree.ts'
import { claimsBasedAt, whatToDoAbout } from './claims.ts'
import { endOfChain, getInstance, type Instance, instanceOfSession, whoTookOver } from './instances.ts'
import { holdsClaims, standings } from './leases.ts'
import { knownSession } from './sessions.ts'
import { covers, indexKey } from './targets.ts'

/** A path and the folders above it, up to a linked worktree's top: one that lies inside another is not part of it. */
function pathsAbove(file: string): string[] {
  const paths = [file]
  for (let path = file; dirname(path) !== path; ) {
    path = dirname(path)
    paths.push(path)
    if ((rootOfCheckout(path) ?? path) !== path) break
  }
  return paths.map(indexKey)
}

/** The fence stands while whoever took over is starting, at work, or on another device. */
export function isFenced(store: Store, instance: Instance): boolean {
  if (instance.state !== 'replaced' || !instance.fenced) return false
  const end = endOfChain(store, instance)
  return end.elsewhere !== null || standings(store)(end).state !== 'gone'
}

export function fenceNotice(store: Store, instance: Instance): string {
  const back = instance.elsewhere ? ', with `baton sync receive` or `baton sync keep`,' : ''
  return `This session (${instance.id}) was replaced: ${whoTookOver(store, instance)}. Do not change files in ${instance.worktree}, by tool or by shell. You can still read and answer questions. The person can hand the work back${back} or lift this fence in Baton.`
}

/** After `/clear` the same terminal holds a new session, which its own earlier claims must not block. */
function sameTerminal(store: Store, holder: Instance, pid: number | undefined): boolean {
  const session = holder.session ? knownSession(store, holder.session) : undefined
  if (pid === undefined || session?.pid !== pid || session.pidStart === null) return false
  return isAlive(store.machine, { pid, start: session.pidStart })
}

/**
 * Why a session may not write these files (absolute paths), or undefined if it may. It only reads.
 * `pid` is given only where one process holds one session at a time.
 */
export function refusalOfEdit(
  store: Store,
  session: { id: string; pid?: number },
  files: string[],
): string | undefined {
  const own = instanceOfSession(store, session.id)
  const fence = own && isFenced(store, own) ? own : undefined
  for (const file of files.map(realPath)) {
    const above = pathsAbove(file)
    if (fence && above.includes(indexKey(fence.worktree))) return fenceNotice(store, fence)
    for (const claim of claimsBasedAt(store, above)) {
      if (claim.holder === own?.id || !covers(claim, file)) continue
      const holder = getInstance(store, claim.holder)
      if (sameTerminal(store, holder, session.pid) || !holdsClaims(store, holder)) continue
      return whatToDoAbout(claim, pathWithin(claim.worktree, file) ?? file)
    }
  }
  return undefined
}
