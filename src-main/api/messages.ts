import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { codeOf, Refusal } from '../system/errors.ts'
import { listCounts } from '../system/text.ts'
import { discardNote } from '../team/changes.ts'
import { type Instance, noteSignOfLife } from '../team/instances.ts'
import { acknowledge, findRecipient, listUnshownMessages, markShown, readInbox, sendMessage } from '../team/messages.ts'
import { addNote, latestNotes, listNotes } from '../team/notes.ts'
import { findProject } from '../team/projects.ts'
import { type Call, operation } from './define-operation.ts'
import { asField, isCaller, refuseOthers, resolveActingInstance } from './fields.ts'

/** An agent writes only in its own name. */
async function resolveAuthor(baton: Baton, as: string | undefined, call: Call): Promise<Instance> {
  const author = await resolveActingInstance(baton, as, call, true)
  if (as) await refuseOthers(baton, author, call, 'write in its name')
  return author
}

export const messageOperations = {
  'note add': operation({
    summary: 'Write down something that a successor should know',
    who: 'anyone',
    tool: 'note',
    args: ['text'],
    input: z.object({ text: z.string().describe('The note'), as: asField }),
    run: async (baton, { text, as }, call) => addNote(baton.store, (await resolveAuthor(baton, as, call)).id, text),
    text: ({ id, author }) => `Kept note ${id} for ${author}.`,
  }),

  'note list': operation({
    summary: "Show an instance's notes, its predecessors' too",
    who: 'anyone',
    effect: 'reads',
    tool: 'notes',
    input: z.object({ as: asField }),
    run: async (baton, { as }, call) =>
      latestNotes(listNotes(baton.store, (await resolveActingInstance(baton, as, call)).id)),
    text: (notes) =>
      notes
        .map(({ id, author, file, text }) => `${id} by ${author}${file ? `, from ${file}` : ''}:\n${text}`)
        .join('\n\n') || 'No notes.',
  }),

  'note remove': operation({
    summary: 'Remove a note that no longer holds',
    who: 'anyone',
    args: ['id'],
    input: z.object({ id: z.string().describe("The note's id"), as: asField }),
    async run(baton, { id, as }, call) {
      const holder = await resolveActingInstance(baton, as, call)
      await refuseOthers(baton, holder, call, 'remove its notes')
      return { id, change: discardNote(baton.store, holder.id, id) }
    },
    text: ({ id }) => `Removed note ${id}.`,
  }),

  send: operation({
    summary: "Send a message to an instance, or to a member's lead. It is kept until acknowledged",
    who: 'anyone',
    tool: 'send',
    args: ['to', 'text'],
    input: z.object({
      to: z.string().min(1).describe('An instance or a member'),
      text: z.string().describe('The message'),
      as: asField,
    }),
    async run(baton, { to, text, as }, call) {
      const { store } = baton
      const sender = as || call.caller.kind === 'agent' ? await resolveAuthor(baton, as, call) : undefined
      const project = sender?.project ?? (to.includes('#') ? undefined : findProject(store, call.cwd)?.id)
      return store.write(() => {
        if (sender && to !== sender.id && findRecipient(store, to, project).id === sender.id) {
          const instead = to.includes('#') ? ' `baton search PHRASE --session SESSION` finds what it knew.' : ''
          throw new Refusal(
            'own-message',
            `${sender.id} has the work of ${to}, so the message would come back.${instead}`,
          )
        }
        if (sender) noteSignOfLife(store, sender.id)
        return sendMessage(store, { from: sender?.id ?? 'person', to, text }, project)
      })
    },
    text: ({ id, holder }) => `Sent message ${id} to ${holder}.`,
  }),

  inbox: operation({
    summary: 'Show the messages that have not been acknowledged',
    who: 'anyone',
    effect: 'marks-read',
    tool: 'inbox',
    input: z.object({ as: asField }),
    async run(baton, { as }, call) {
      const { store } = baton
      const instance = await resolveActingInstance(baton, as, call).catch((error) => {
        if (codeOf(error) !== 'not-joined') throw error
      })
      if (!instance) return []
      const messages = readInbox(store, instance.id)
      // Only the instance's own reading marks messages as shown. Otherwise they would never reach the agent's next
      // turn.
      if (await isCaller(baton, instance, call)) store.write(() => markShown(store, instance.id, messages))
      return messages
    },
    text: (messages) =>
      messages.map(({ id, from, text }) => `${id} from ${from}:\n${text}`).join('\n\n') || 'No messages.',
  }),

  ack: operation({
    summary: 'Acknowledge messages by id, or "packet". With no id: all that was shown',
    who: 'anyone',
    tool: 'acknowledge',
    args: ['ids'],
    input: z.object({ ids: z.array(z.string()).default([]).describe('Ids of messages, or "packet"'), as: asField }),
    async run(baton, { ids, as }, call) {
      const { store } = baton
      const { acknowledgePacket } = await import('../relief/bind.ts')
      const instance = await resolveActingInstance(baton, as, call)
      await refuseOthers(baton, instance, call, 'acknowledge its messages')
      const { id } = instance
      return store.write(() => {
        const unseen = call.caller.kind === 'agent' ? listUnshownMessages(store, id).map(({ id }) => id) : []
        const shown = readInbox(store, id)
          .map(({ id }) => id)
          .filter((id) => !unseen.includes(id))
        const acknowledged = ids.length > 0 ? ids.filter((id) => id !== 'packet') : shown
        acknowledge(store, id, acknowledged)
        noteSignOfLife(store, id)
        const named = ids.includes('packet')
        return { acknowledged, packet: (named || ids.length === 0) && acknowledgePacket(store, id, named) }
      })
    },
    text: ({ acknowledged, packet }) =>
      `Acknowledged ${[packet && 'the packet', listCounts({ message: acknowledged.length })].filter(Boolean).join(' and ') || 'nothing'}.`,
  }),
}
