import { rmSync } from 'node:fs'
import { isAbsolute, join, resolve } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { isFolder } from '../system/files.ts'
import { askGit } from '../system/git.ts'
import { homeFolder, type Machine } from '../system/machine.ts'
import { isCheckout, locateFolder } from '../system/worktree.ts'
import { ensureOwnCode } from './devices.ts'
import { reportFaults } from './faults.ts'
import { noticeRecent } from './projects.ts'
import { flush, isStoreFailure, runRound, withSyncLock } from './round.ts'
import { withdraw } from './sending/queue.ts'
import { clearOutboxes } from './sending/sweep.ts'
import { clearOffers, clearWants } from './tables/offers.ts'
import { clearHeads, rotateKey } from './tables/outboxes.ts'
import { clearChanged, listSent } from './tables/sent.ts'
import { clearStalls, markDue, readState, requireSyncState, updateState } from './tables/state.ts'
import { mirrorFolder } from './transport/git-mirror.ts'
import { readGitTarget } from './transport/git-remote.ts'
import { type Controls, withConnection } from './transport/link.ts'
import { openTransport } from './transport/open.ts'
import { formatFolder, nameOfTarget, type SyncTarget } from './transport/transport.ts'

export async function readTarget(
  machine: Machine,
  cwd: string,
  { target, ...given }: { target: string; endpoint?: string; region?: string },
): Promise<SyncTarget> {
  if (/^s3:/i.test(target)) return (await import('./transport/aws.ts')).readS3Target(machine, target, given)
  if (/^git\+/i.test(target)) return readGitTarget(target)
  // The window has no shell to expand it.
  const named = /^~([\\/]|$)/.test(target) ? join(homeFolder(machine), target.slice(1)) : target
  const path = resolve(cwd, named)
  // A lone word, a URL or `host:path` is more likely a git remote or a host than a folder to be made.
  const isPath = isAbsolute(named) || /^[^:\\/]+[\\/]/.test(named)
  if (!isPath && !isFolder(path)) {
    throw new UsageError(
      `"${target}" is not a folder, s3://bucket/prefix or git+ssh://git@host/owner/repository.git. To make a folder, give its full path.`,
    )
  }
  const { worktree } = locateFolder(machine, path)
  if (isCheckout(machine, worktree) && !askGit(machine, worktree, 'check-ignore', join(path, formatFolder))) {
    throw new UsageError(
      `${path} is inside the project ${worktree}, whose checkpoints would then hold the store itself. Choose a folder outside it.`,
    )
  }
  return { kind: 'folder', path }
}

/** Returns false if this machine's objects are left there, because the store could not be reached. */
async function leave(store: Store, controls: Controls): Promise<boolean> {
  store.write(() => {
    rotateKey(store, 'all')
    for (const clear of [clearHeads, clearOffers, clearWants, clearStalls]) clear(store)
  })
  try {
    await withConnection(store, controls, clearOutboxes)
    return true
  } catch (error) {
    if (isStoreFailure(error)) return false
    throw error
  } finally {
    const { target } = requireSyncState(store)
    if (target.kind === 'git') rmSync(mirrorFolder(store.machine, target), { recursive: true, force: true })
  }
}

/** Checks that the store works before anything changes. What was offered in an earlier store moves to this one. */
export async function chooseStore(store: Store, target: SyncTarget, controls: Controls): Promise<void> {
  ensureOwnCode(store)
  const transport = await openTransport(store.machine, target, controls.signal)
  const { oneWinner } = await transport.prepare().finally(() => transport.close())
  await withSyncLock(store, controls, async () => {
    const before = readState(store)?.target
    const placeOf = (one: SyncTarget): unknown => [nameOfTarget(one), one.kind === 's3' && one.endpoint]
    if (before && !isDeepStrictEqual(placeOf(before), placeOf(target))) await leave(store, controls)
    store.write(() => {
      updateState(store, { target, oneWinner: Number(oneWinner) })
      markDue(store, 'head', 'sweep')
      noticeRecent(store)
    })
    await runRound(store, controls, flush)
  })
}

/** Turns sync off. Devices and projects are remembered. */
export function stopSync(store: Store, controls: Controls): Promise<{ cleared: boolean }> {
  return withSyncLock(store, controls, async () => {
    const cleared = !readState(store)?.target || (await leave(store, controls))
    store.write(() => {
      withdraw(store, listSent(store))
      updateState(store, { target: null, failure: null })
      clearChanged(store)
    })
    reportFaults(store)
    return { cleared }
  })
}
