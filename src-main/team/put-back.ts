import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { type Claim, restoreClaim } from './claims.ts'
import { retractMessage } from './messages.ts'
import { type RemovedNote, restoreNote } from './notes.ts'

/** The records as they were before a small change, and the messages that told of it. */
export interface Before {
  claims?: Claim[]
  /** The instance that the claims were moved to. */
  movedTo?: string
  notes?: RemovedNote[]
  messages?: string[]
}

/** Undoes that change, all or nothing. */
export function putBack(store: Store, { claims = [], movedTo, notes = [], messages = [] }: Before): void {
  store.write(() => {
    for (const claim of claims) {
      const rival = restoreClaim(store, claim, movedTo)
      if (rival)
        throw new Refusal('claimed', `${rival.holder} has claimed ${rival.target} since, so nothing was undone.`)
    }
    for (const note of notes) restoreNote(store, note)
    for (const id of messages) retractMessage(store, id)
  })
}
