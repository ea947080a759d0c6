import { addEntry, findEntry, markDone, markUndone, readEdits } from '../journal/entries.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { type Claim, moveClaim, release, requireClaim, restoreClaim } from './claims.ts'
import { shortId } from './ids.ts'
import { getInstance, requireWorking } from './instances.ts'
import { retractMessage, sendMessage } from './messages.ts'
import { type RemovedNote, removeNote, restoreNote } from './notes.ts'
import { findOpenRequest, getRelief, updateRelief } from './reliefs.ts'
import type { Target } from './targets.ts'

/** The team's records as they were before a change, and the messages that told of the change. */
interface Before {
  claims?: Claim[]
  /** The instance that the claims were moved to. */
  movedTo?: string
  notes?: RemovedNote[]
  messages?: string[]
  /** The request that was rejected. */
  relief?: string
}

/** Changes what an instance holds, and enters that in the journal in the same transaction. Returns the entry's id. */
export function changeTeam(store: Store, instance: string, change: () => Before): string {
  return store.write(() => {
    const entry = { id: shortId(12), kind: 'team' as const, session: getInstance(store, instance).session, about: {} }
    markDone(store, addEntry(store, entry, { files: [], folders: [], checkouts: [], records: change() }))
    return entry.id
  })
}

const tell = (store: Store, text: string, ...instances: string[]): string[] =>
  [...new Set(instances)].map((to) => sendMessage(store, { from: 'Baton', to, text }).id)

export const breakClaim = (store: Store, holder: string, target: Target): string =>
  changeTeam(store, holder, () => {
    const claims = [requireClaim(store, holder, target)]
    release(store, holder, target, 'broken')
    return { claims, messages: tell(store, `The person broke your claim on ${target.target}.`, holder) }
  })

export const reassignClaim = (store: Store, from: string, target: Target, to: string): string =>
  changeTeam(store, from, () => {
    const claims = [requireClaim(store, from, target)]
    moveClaim(store, from, target, to)
    const notice = `The person moved the claim on ${target.target} from ${from} to ${to}.`
    return { claims, movedTo: to, messages: tell(store, notice, from, to) }
  })

export const discardNote = (store: Store, holder: string, id: string): string =>
  changeTeam(store, holder, () => ({ notes: [removeNote(store, holder, id)] }))

function reopen(store: Store, id: string): void {
  const { state, predecessor } = getRelief(store, id)
  requireWorking(store, predecessor)
  if (state === 'rejected' && !findOpenRequest(store, predecessor))
    updateRelief(store, id, { state: 'requested', decidedAt: null })
}

/** Undoes one of those changes, all or nothing. */
export function undoTeamChange(store: Store, id: string): void {
  store.write(() => {
    const entry = findEntry(store, id)
    if (entry?.kind !== 'team' || entry.state !== 'done' || entry.expired)
      throw new Refusal('no-change', `Change ${id} is undone already, or is too old to undo.`)
    const { claims = [], movedTo, notes = [], messages = [], relief } = readEdits(store, id).records as Before
    for (const claim of claims) {
      const rival = restoreClaim(store, claim, movedTo)
      if (rival)
        throw new Refusal('claimed', `${rival.holder} has claimed ${rival.target} since, so nothing was undone.`)
    }
    for (const note of notes) restoreNote(store, note)
    for (const message of messages) retractMessage(store, message)
    if (relief) reopen(store, relief)
    markUndone(store, id)
  })
}
