import { z } from 'zod'
import { size } from '../checkpoints/wording.ts'
import { readSettings, writeSettings } from '../store/settings.ts'
import { typedPath } from '../system/machine.ts'
import { count, listUnder } from '../system/text.ts'
import { readFirstLaunch } from '../team/sessions.ts'
import { operation } from './define-operation.ts'
import { yesField } from './fields.ts'

const history = () => import('../checkpoints/history.ts')

export const keepingOperations = {
  keep: operation({
    summary: 'Keep a copy of every session that has none, so that it outlasts its deletion by the agent',
    who: 'person',
    input: z.object({ yes: yesField }),
    async run(baton, { yes }, call) {
      const { describeUnkept, findUnkept, keepHistory } = await history()
      await baton.catalog.refresh({ signal: call.signal, progress: call.progress })
      const unkept = await findUnkept(baton)
      if (unkept.sessions.length > 0 && !yes) await call.confirm(describeUnkept(unkept))
      const kept = await keepHistory(baton, unkept.sessions, call)
      writeSettings(baton.store, { keepingOfferedAt: baton.machine.now() })
      return kept
    },
    text: ({ sessions, bytesWritten, failed }) =>
      [
        sessions + failed.length > 0
          ? `Kept ${count(sessions, 'session')} in ${size(bytesWritten)}.`
          : 'Every session is kept already.',
        ...failed.map(({ session, message }) => `Not kept: ${session}: ${message}`),
      ].join('\n'),
    failed: ({ failed }) => failed.length > 0,
  }),

  'keep-offer': operation({
    summary: 'Tell whether to offer to keep sessions: once for all history, then weekly while some are about to go',
    who: 'person',
    hidden: true,
    input: z.object({ decline: z.boolean().default(false) }),
    async run(baton, { decline }) {
      const { machine, store } = baton
      const { findUnkept, warningDays } = await history()
      if (decline) writeSettings(store, { keepingOfferedAt: machine.now() })
      const offeredAt = readSettings(store).keepingOfferedAt
      if (offeredAt !== null && machine.now() - offeredAt < warningDays * 86_400_000) return null
      const { sessions, ...unkept } = await findUnkept(baton)
      const since = readFirstLaunch(store)
      const isDue = offeredAt === null && sessions.some(({ updatedAt }) => Date.parse(updatedAt) < since)
      return isDue || unkept.expiring > 0 ? { ...unkept, sessions: sessions.length } : null
    },
  }),

  relocate: operation({
    summary: 'Point all the sessions of a project that moved to its new folder',
    who: 'person',
    args: ['from', 'to'],
    input: z.object({
      from: z.string().min(1).describe('The folder where they ran'),
      to: z.string().min(1).describe('Where that folder is now'),
      yes: yesField,
    }),
    async run(baton, { from, to, yes }, { cwd, confirm }) {
      const { relocate } = await import('../relief/relocate.ts')
      return relocate(baton, typedPath(baton.machine, cwd, from), typedPath(baton.machine, cwd, to), {
        confirm: yes ? undefined : confirm,
      })
    },
    text: ({ from, to, sessions, repairs }) =>
      [
        `${count(sessions, 'session')} of ${from} now ${sessions === 1 ? 'belongs' : 'belong'} to ${to}.`,
        ...listUnder('Git cannot use its worktrees until you run:', repairs),
        'To take this back: baton relocate undo',
      ].join('\n'),
  }),

  'relocate undo': operation({
    summary: 'Take back the newest relocate',
    who: 'person',
    input: z.object({}),
    run: async (baton) => (await import('../relief/relocate.ts')).undoRelocate(baton),
    text: ({ from, to }) => `The sessions that were pointed to ${to} belong to ${from} again.`,
  }),
}
