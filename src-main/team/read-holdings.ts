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
import { findOpenRequest } from './reliefs.ts'

const onceEach = <T>(items: T[], key: keyof T): T[] => [...new Map(items.map((item) => [item[key], item])).values()]

/** Null for a session that never joined. With its record, the notes include its memory and HANDOVER files. */
export function readHoldings(store: Store, session: string, record?: SessionRecord): Holdings | null {
  const instance = findSessionInstance(store, session)
  if (!instance) return null
  const { id, member } = instance
  // What came with the session and was never approved here travels on, or the next machine would lose it.
  const arrived = findOpenRequest(store, id)?.arrival?.holdings
  const claims = listClaims(store, id).map(({ target, pattern }) => ({ target, pattern }))
  const notes = [...listNotes(store, id), ...(record ? captureNoteFiles(store, id, record) : [])]
  return {
    member,
    instance: id,
    lead: listMembersLedBy(store, id).includes(member),
    claims: onceEach([...(arrived?.claims ?? []), ...claims], 'target'),
    notes: latestNotes(onceEach([...(arrived?.notes ?? []), ...notes], 'id')),
    messages: onceEach([...(arrived?.messages ?? []), ...readInbox(store, id)], 'id'),
    // A command profile has no words to carry, and is unknown on another machine.
    ancestors: listEarlierHolders(store, id).filter(({ brief }) => !isCommand(brief)),
  }
}
