import { isCommand } from '../agents/command.ts'
import type { SessionRecord } from '../record/record.ts'
import type { Store } from '../store/store.ts'
import { listEarlierHolders } from './ancestors.ts'
import { listClaims } from './claims.ts'
import type { Holdings } from './holdings.ts'
import { findSessionInstance } from './instances.ts'
import { listMembersLedBy } from './members.ts'
import { readInbox } from './messages.ts'
import { captureNoteFiles } from './note-files.ts'
import { latestNotes, listNotes } from './notes.ts'

/** Null for a session that never joined. With its record, the notes include its memory and HANDOVER files. */
export function readHoldings(store: Store, session: string, record?: SessionRecord): Holdings | null {
  const instance = findSessionInstance(store, session)
  if (!instance) return null
  const { id, member } = instance
  return {
    member,
    instance: id,
    lead: listMembersLedBy(store, id).includes(member),
    claims: listClaims(store, id).map(({ target, pattern }) => ({ target, pattern })),
    notes: latestNotes([...listNotes(store, id), ...(record ? captureNoteFiles(store, id, record) : [])]),
    messages: readInbox(store, id),
    // A command profile has no words to carry, and is unknown on another machine.
    ancestors: listEarlierHolders(store, id).filter(({ brief }) => !isCommand(brief)),
  }
}
