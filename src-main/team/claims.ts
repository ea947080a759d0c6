import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { type HistoryEntry, recordHistory } from './history.ts'
import { getInstance, type Instance, noteSignOfLife, requireWorking } from './instances.ts'
import { createStatusReader } from './leases.ts'
import { baseOf, conflict, type Target } from './targets.ts'

export interface Claim extends Target {
  project: string
  holder: string
  /** The instance that held it before, if it was moved. */
  from: string | null
  claimedAt: number
}

const select =
  'SELECT project, worktree, target, pattern, holder, came_from AS "from", claimed_at AS claimedAt FROM claims'
const one = 'project = @project AND worktree = @worktree AND target = @target'

export const sameTarget = (a: Target, b: Target): boolean => a.worktree === b.worktree && a.target === b.target

/** Lapsed ones too: a claim stays its holder's until another instance takes its target. */
export function listClaims(store: Store, holder: string): Claim[] {
  return store.all<Claim>(`${select} WHERE holder = ? ORDER BY rowid`, holder)
}

/** Claims whose fixed part is one of these index keys. */
export function listClaimsAt(store: Store, keys: string[]): Claim[] {
  return store.all<Claim>(`${select} WHERE base IN (SELECT value FROM json_each(?))`, JSON.stringify(keys))
}

/** Other instances' claims that overlap the target, parted by whether they still bind. */
export function findRivals(
  store: Store,
  { id, project }: Pick<Instance, 'id' | 'project'>,
  target: Target,
): { holding: Claim[]; lapsed: Claim[] } {
  const readStatus = createStatusReader(store)
  const rivals = store
    .all<Claim>(
      `${select} WHERE worktree = @worktree AND (worktree != '' OR project = @project) AND holder != @id
       AND (instr(base, @base) = 1 OR instr(@base, base) = 1)`,
      { id, project, worktree: target.worktree, base: baseOf(target) },
    )
    .filter((claim) => conflict(claim, target))
  const holding = rivals.filter((claim) => readStatus(getInstance(store, claim.holder)).holds)
  return { holding, lapsed: rivals.filter((claim) => !holding.includes(claim)) }
}

export function dropClaim(
  store: Store,
  claim: Claim,
  event: HistoryEntry['event'],
  relief: string | null = null,
): void {
  store.run(`DELETE FROM claims WHERE ${one}`, claim)
  recordHistory(store, claim.holder, event, { target: claim.target, relief })
}

/** Gives the instance the target, or gives back the claim that stands in the way. Call it inside a transaction. */
export function tryClaim(
  store: Store,
  instance: Instance,
  target: Target,
  origin?: { from: string; relief?: string },
): Claim | undefined {
  const { holding, lapsed } = findRivals(store, instance, target)
  if (holding[0]) return holding[0]
  for (const claim of lapsed) dropClaim(store, claim, 'lapsed')
  const added = store.run(
    `INSERT OR IGNORE INTO claims (project, worktree, target, pattern, base, holder, came_from, claimed_at)
     VALUES (@project, @worktree, @target, @pattern, @base, @holder, @from, @now)`,
    {
      ...target,
      project: instance.project,
      base: baseOf(target),
      holder: instance.id,
      from: origin?.from ?? null,
      now: store.machine.now(),
    },
  )
  if (added) recordHistory(store, instance.id, origin ? 'moved' : 'claimed', { target: target.target, ...origin })
  return undefined
}

export function claim(store: Store, id: string, target: Target): void {
  store.write(() => {
    const rival = tryClaim(store, requireWorking(store, id), target)
    if (rival)
      throw new Refusal('claimed', whatToDoAbout(rival, target.target), {
        plain: `${rival.holder} already claims ${rival.target}.`,
      })
    noteSignOfLife(store, id)
  })
}

export function whatToDoAbout({ holder, target }: Claim, wanted: string): string {
  const through = target === wanted ? '' : `, through its claim on ${target}`
  return `${wanted} is claimed by ${holder}${through}. Work on something else, or ask for it with \`baton send '${holder}' TEXT\`. The person can move or break the claim in Baton.`
}

/** Gives a claim back to its holder as it was, or gives the claim that stands in the way. Call it inside a transaction. */
export function restoreClaim(store: Store, claim: Claim, movedTo?: string): Claim | undefined {
  const cameFromHolder = ({ target, from }: Claim): boolean => target === claim.target && from === claim.holder
  const moved = movedTo ? listClaims(store, movedTo).find(cameFromHolder) : undefined
  if (moved) dropClaim(store, moved, 'released')
  const rival = tryClaim(store, requireWorking(store, claim.holder), claim)
  if (!rival) store.run(`UPDATE claims SET came_from = @from, claimed_at = @claimedAt WHERE ${one}`, claim)
  return rival
}

export function requireClaim(store: Store, holder: string, target: Target): Claim {
  const claim = listClaims(store, holder).find((claim) => sameTarget(claim, target))
  if (!claim) throw new Refusal('not-held', `${holder} holds no claim on ${target.target}.`)
  return claim
}

/** With no target, all of them. Returns the targets. */
export function release(store: Store, id: string, target: Target | undefined, event: 'released' | 'broken'): string[] {
  return store.write(() => {
    requireWorking(store, id)
    const claims = target ? [requireClaim(store, id, target)] : listClaims(store, id)
    for (const claim of claims) dropClaim(store, claim, event)
    return claims.map(({ target }) => target)
  })
}

/** One row changes its holder, so there is no moment with two or none. */
export function handClaim(store: Store, claim: Claim, to: string, relief: string | null = null): void {
  store.run(`UPDATE claims SET came_from = holder, holder = @to WHERE ${one}`, { ...claim, to })
  recordHistory(store, to, 'moved', { target: claim.target, from: claim.holder, relief })
}

/**
 * The claims that `to` now holds in the worktree of `from` follow it to its own, where its files are. Returns the
 * claims of others that stand in the way there, which leave a claim where it was.
 */
export function carryClaims(
  store: Store,
  from: Instance,
  to: Instance,
  relief?: string,
  claims = listClaims(store, to.id),
): Claim[] {
  if (from.worktree === to.worktree) return []
  return claims
    .filter(({ worktree }) => worktree === from.worktree)
    .flatMap(({ target, pattern }) => {
      const claim = requireClaim(store, to.id, { worktree: from.worktree, target, pattern })
      const there = { worktree: to.worktree, target, pattern }
      const { holding } = findRivals(store, to, there)
      if (holding.length > 0) return holding
      dropClaim(store, claim, 'released', relief)
      tryClaim(store, to, there, claim.from ? { from: claim.from, relief } : undefined)
      return []
    })
}

export function moveClaim(store: Store, from: string, target: Target, to: string): void {
  store.write(() => {
    const claim = requireClaim(store, from, target)
    if (requireWorking(store, to).project !== claim.project) {
      throw new Refusal('other-project', `${to} works in another project.`)
    }
    const overlapping = listClaims(store, from).find((other) => !sameTarget(other, claim) && conflict(other, claim))
    if (overlapping && from !== to) {
      throw new Refusal(
        'claimed',
        `${from} also holds ${overlapping.target}, which overlaps it. Release that one first.`,
      )
    }
    handClaim(store, claim, to)
    const [rival] = carryClaims(store, getInstance(store, from), getInstance(store, to), undefined, [claim])
    if (rival)
      throw new Refusal('claimed', `${rival.holder} claims ${rival.target} in ${rival.worktree}, where ${to} works.`)
    noteSignOfLife(store, to)
  })
}
