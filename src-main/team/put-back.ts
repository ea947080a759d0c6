import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { type Claim, restoreClaim } from './claims.ts'
import { workingInstance } from './instances.ts'
import { retractMessage } from './messages.ts'
import { keepNote, type Note } from './notes.ts'

/** The records as they were before a small change, and the messages that told of it. */
export interface Before {
  claims?: Claim[]
  /** The instance that the claims were moved to. */
  movedTo?: string
  notes?: (Note & { holder: string })[]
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
    for (const { holder, ...note } of notes) keepNote(store, workingInstance(store, holder).id, note)
    for (const id of messages) retractMessage(store, id)
  })
}
