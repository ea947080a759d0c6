import { moveCheckpoints } from '../checkpoints/records.ts'
import type { Store } from '../store/store.ts'
import { carryClaims, handClaim, listClaims } from '../team/claims.ts'
import { recordHistory } from '../team/history.ts'
import { type Instance, reinstate, retire } from '../team/instances.ts'
import { listMembersLedBy } from '../team/members.ts'
import { setLead } from '../team/membership.ts'
import { moveMessages, readInbox } from '../team/messages.ts'
import { addCarriedNote, listNotes, moveNotes, type Note } from '../team/notes.ts'
import type { Moved } from '../team/relief-types.ts'
import { findOpenRequest } from '../team/reliefs.ts'
import type { Target } from '../team/targets.ts'
import { close } from './request.ts'

export const targetOf = ({ worktree, target, pattern }: Target): Target => ({ worktree, target, pattern })

export const nothingMoved = ({ state }: Instance): Moved => ({
  claims: [],
  leads: [],
  notes: [],
  messages: [],
  checkpoints: [],
  captured: [],
  predecessorWas: state,
})

/** Call it inside the approval's transaction. `isNew`: the successor was made for this relief. */
export function move(
  store: Store,
  relief: string,
  { from, to, isNew, captured }: { from: Instance; to: Instance; isNew: boolean; captured: Note[] },
): Moved {
  const had = { state: to.state, claims: listClaims(store, to.id).map(targetOf) }
  const claims = listClaims(store, from.id)
  const moved: Moved = {
    captured: captured.filter((note) => addCarriedNote(store, from.id, note)).map(({ id }) => id),
    claims: claims.map(targetOf),
    leads: listMembersLedBy(store, from.id),
    notes: listNotes(store, from.id).map(({ id }) => id),
    messages: readInbox(store, from.id).map(({ id }) => id),
    checkpoints: moveCheckpoints(store, from.id, to.id),
    predecessorWas: from.state,
    ...(!isNew && { successorHad: had }),
  }
  if (to.state !== 'starting') reinstate(store, to.id)
  for (const claim of claims) handClaim(store, claim, to.id, relief)
  carryClaims(store, from, to, relief, claims)
  moveNotes(store, moved.notes, from.id, to.id)
  moveMessages(store, moved.messages, from.id, to.id)
  for (const member of moved.leads) setLead(store, member, to, relief)
  retire(store, from.id, { successor: to.id })
  recordHistory(store, from.id, 'replaced', { target: to.id, relief })
  return moved
}

/** A retired instance has nothing left to hand over. */
export function withdrawRequestOf(store: Store, instance: string): void {
  const open = findOpenRequest(store, instance)
  if (open) close(store, open.id, 'withdrawn')
}
