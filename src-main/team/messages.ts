import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'
import { shortId } from './ids.ts'
import { endOfChain, findInstance, getInstance, type Instance } from './instances.ts'
import { findMembers } from './members.ts'
import { validateText } from './notes.ts'

export interface Message {
  id: string
  /** An instance, `person`, or `Baton` for its own notices. */
  from: string
  /** The instance or member that it was sent to. */
  to: string
  text: string
  sentAt: number
}

const selectAny = 'SELECT id, sender AS "from", addressee AS "to", text, sent_at AS sentAt FROM messages'
const unacknowledged = 'holder = @holder AND acknowledged_at IS NULL'
const select = `${selectAny} WHERE ${unacknowledged}`

/** Oldest first. */
export const getMessages = (store: Store, ids: string[]): Message[] =>
  store.all(`${selectAny} WHERE id IN (SELECT value FROM json_each(?)) ORDER BY rowid`, JSON.stringify(ids))

export const countMessages = (store: Store, holder: string): number =>
  store.get<{ count: number }>(`SELECT count(*) AS count FROM messages WHERE ${unacknowledged}`, { holder })?.count ?? 0

export const isAcknowledged = (store: Store, id: string): boolean =>
  store.get('SELECT 1 FROM messages WHERE id = ? AND acknowledged_at IS NOT NULL', id) !== undefined

/** Deletes an instance's messages, and Baton's notices about it, which may quote its session. */
export function deleteMessagesOf(store: Store, instance: string): void {
  const sql = "DELETE FROM messages WHERE holder = @instance OR (sender = 'Baton' AND instr(text, @instance))"
  store.run(sql, { instance })
}

export function moveMessages(store: Store, ids: string[], from: string, to: string): void {
  for (const id of ids) store.update('messages', { holder: to }, { id, holder: from })
}

/** Moves the unacknowledged messages that were addressed to a member. */
export function redirectMessages(store: Store, member: string, from: string | null, to: string): void {
  store.update('messages', { holder: to }, { holder: from, addressee: member, acknowledgedAt: null })
}

/** Unacknowledged messages, oldest first. */
export function readInbox(store: Store, holder: string): Message[] {
  return store.all<Message>(`${select} ORDER BY rowid`, { holder })
}

/** Those that the holder's model has not been given yet. */
export function listUnshownMessages(store: Store, holder: string): Message[] {
  return store.all<Message>(`${select} AND shown_to IS NOT holder ORDER BY rowid`, { holder })
}

export function markShown(store: Store, holder: string, messages: Message[]): void {
  for (const { id } of messages) store.run('UPDATE messages SET shown_to = ? WHERE id = ?', holder, id)
}

/** A member's messages go to its lead, and a replaced instance's follow the chain of its successors. */
export function findRecipient(store: Store, addressee: string, project: string | undefined): Instance {
  const instance = findInstance(store, addressee)
  if (instance) return endOfChain(store, instance)
  const members = findMembers(store, addressee)
  const member = members.find((one) => one.project === project) ?? (members.length === 1 ? members[0] : undefined)
  if (member) return getInstance(store, member.lead)
  const leads = members.map(({ lead }) => lead).join(', ')
  throw leads
    ? new Refusal('ambiguous', `Several projects have a member "${addressee}". Name an instance: ${leads}.`)
    : new Refusal('no-instance', `There is no instance or member "${addressee}". \`baton status\` lists them.`)
}

/** Returns false if it is already stored, as when a message comes back from another machine. */
export function addCarriedMessage(store: Store, holder: string, { id, to, from, text, sentAt }: Message): boolean {
  return store.insert('messages', { id, holder, addressee: to, sender: from, text, sentAt }, 'IGNORE')
}

export function sendMessage(
  store: Store,
  { from, to, text }: Pick<Message, 'from' | 'to' | 'text'>,
  project?: string,
): { id: string; holder: string } {
  validateText(text, 'message')
  const id = shortId(10)
  return store.write(() => {
    const holder = findRecipient(store, to, project).id
    addCarriedMessage(store, holder, { id, from, to, text, sentAt: store.machine.now() })
    return { id, holder }
  })
}

/** Deletes a message. If its holder has already seen it, a second message tells them that it was undone. */
export function retractMessage(store: Store, id: string): void {
  const sql =
    'SELECT holder, text, shown_to IS NOT NULL OR acknowledged_at IS NOT NULL AS seen FROM messages WHERE id = ?'
  const message = store.get<{ holder: string; text: string; seen: number }>(sql, id)
  store.run('DELETE FROM messages WHERE id = ?', id)
  if (message?.seen)
    sendMessage(store, { from: 'Baton', to: message.holder, text: `The person undid this: ${message.text}` })
}

/** All or none of them. Acknowledging one twice is no error. */
export function acknowledge(store: Store, holder: string, ids: string[]): void {
  store.write(() => {
    for (const id of ids) {
      const found = store.run(
        'UPDATE messages SET acknowledged_at = coalesce(acknowledged_at, ?) WHERE id = ? AND holder = ?',
        store.machine.now(),
        id,
        holder,
      )
      if (!found) throw new Refusal('no-message', `${holder} has no message "${id}". \`baton inbox\` lists its own.`)
    }
  })
}
