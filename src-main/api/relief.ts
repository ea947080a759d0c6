import { resolve } from 'node:path'
import { z } from 'zod'
import { reasonsField } from '../handoff/draft/reasons.ts'
import { bindStartedSuccessors } from '../relief/bind.ts'
import { letGo, reject, requestRelief, snooze } from '../relief/request.ts'
import { launchText, summaryLine } from '../relief/review-text.ts'
import { count } from '../system/text.ts'
import { listReliefs } from '../team/current.ts'
import { findInstance, findSessionInstance } from '../team/instances.ts'
import { getRelief } from '../team/reliefs.ts'
import { approvalOperations } from './approval.ts'
import { operation, startHere } from './define-operation.ts'
import { launchField, reliefField, resolveActingInstance } from './fields.ts'
import { resetOperations } from './resets.ts'
import { findNamedSession } from './sessions.ts'

export const reliefOperations = {
  'relief request': operation({
    summary: 'Ask for an instance to be replaced. Only a person can approve it',
    who: 'anyone',
    tool: 'request_relief',
    args: ['instance'],
    input: z.object({
      instance: z
        .string()
        .min(1)
        .optional()
        .describe("An instance, or a session, which joins if it has not. An agent's own by default"),
      reason: reasonsField,
    }),
    async run(baton, { instance, reason }, call) {
      const { store } = baton
      const { caller } = call
      const acting = await resolveActingInstance(baton, instance, call, true)
      // Its process may be gone by the time of the review.
      await (await import('../relief/session-settings.ts')).readInstanceSettings(baton, acting)
      const predecessor = acting.id
      const requestedBy =
        caller.kind === 'person'
          ? 'person'
          : (findSessionInstance(store, caller.session ?? '')?.id ?? caller.agent ?? 'An agent')
      return { id: requestRelief(store, predecessor, { cause: 'asked', requestedBy, reasons: reason }).id, predecessor }
    },
    text: ({ id, predecessor }) =>
      `Relief ${id} of ${predecessor} waits for a person. To review it: baton relief show ${id}`,
  }),

  'relief list': operation({
    summary: 'List the reliefs, newest first',
    who: 'anyone',
    input: z.object({
      refresh: z.boolean().default(true).describe('Look for sessions that need one first'),
      limit: z.number().int().min(0).optional().describe('Only this many of the newest, beside all that wait'),
      around: z
        .string()
        .min(1)
        .optional()
        .describe("With --limit: also this relief, or those of this instance's chain"),
    }),
    async run(baton, { refresh, limit, around }) {
      if (refresh) await baton.catalog.refresh()
      await bindStartedSuccessors(baton)
      if (refresh) (await import('../relief/raise.ts')).raiseReliefs(baton, baton.catalog.list())
      const resets = (await import('../relief/resets.ts')).listResets(baton).map(({ id }) => id)
      const reliefs = listReliefs(baton.store, limit, around, resets)
      return (await import('../relief/review-summary.ts')).buildSummaries(baton, reliefs)
    },
    text: (reliefs) =>
      reliefs.map(summaryLine).join('\n') || 'No reliefs. `baton relief request SESSION` asks for one.',
  }),

  ...approvalOperations,
  ...resetOperations,

  'relief reject': operation({
    summary: 'Turn a request down',
    who: 'person',
    args: ['id'],
    input: z.object({
      id: reliefField,
      release: z.boolean().default(false).describe("Release the instance's claims too"),
    }),
    run: ({ store }, { id, release }) => ({ id, state: 'rejected' as const, ...reject(store, id, release) }),
    text: ({ id, released }) =>
      `Rejected relief ${id}.${released.length > 0 ? ` Released ${released.join(', ')}.` : ''}`,
  }),

  'relief snooze': operation({
    summary: 'Keep a request quiet for a while',
    who: 'person',
    args: ['id'],
    input: z.object({
      id: reliefField,
      minutes: z.number().min(0).max(525_600).default(60).describe('How long; 0 ends the snooze'),
    }),
    run: ({ store }, { id, minutes }) => ({ id, snoozedUntil: snooze(store, id, minutes).snoozedUntil }),
    text: ({ id }, { minutes }) =>
      minutes > 0 ? `Snoozed relief ${id} for ${count(minutes, 'minute')}.` : `Relief ${id} is not snoozed.`,
  }),

  'relief launch': operation({
    summary: 'Start the successor again, or resume it if it has stopped',
    who: 'person',
    args: ['id'],
    input: z.object({
      id: reliefField,
      cwd: z.string().min(1).optional().describe('Start it in this folder'),
      launch: launchField,
    }),
    async run(baton, { id, cwd, launch }, call) {
      await bindStartedSuccessors(baton)
      const { launchAgain } = await import('../relief/launch.ts')
      return startHere(call, launch, (open) => launchAgain(baton, id, cwd && resolve(call.cwd, cwd), open))
    },
    text: (launched) => launchText(launched) || "Type /clear in the predecessor's terminal within 30 minutes.",
  }),

  'relief undo': operation({
    summary: 'Give the work back to the predecessor. No file is touched',
    who: 'person',
    args: ['id'],
    input: z.object({ id: reliefField }),
    async run(baton, { id }) {
      await bindStartedSuccessors(baton)
      const { undoRelief } = await import('../relief/undo.ts')
      return undoRelief(baton, id)
    },
    text: ({ predecessor, claims, warnings }) =>
      [
        `${predecessor} has the work again${claims.length > 0 ? `, with ${count(claims.length, 'claim')}` : ''}. No file was touched.`,
        ...warnings.map(({ message }) => `Warning: ${message}`),
      ].join('\n'),
  }),

  'relief let-go': operation({
    summary: "Lift a replaced instance's fence",
    who: 'person',
    args: ['id'],
    input: z.object({ id: reliefField.describe("The relief's id, or the fenced instance") }),
    run({ store }, { id }) {
      const relief = findInstance(store, id) ? undefined : getRelief(store, id)
      const instance = (relief?.state === 'undone' ? relief.successor : relief?.predecessor) ?? id
      letGo(store, instance)
      return { instance }
    },
    text: ({ instance }) => `${instance} is no longer fenced. Others' claims still bind it.`,
  }),

  packet: operation({
    summary: 'Show the packet that an instance was given, or else the one that its successor would be',
    who: 'anyone',
    effect: 'reads',
    tool: 'packet',
    args: ['instance'],
    input: z.object({
      instance: z.string().min(1).optional().describe("An instance or its session. An agent's own by default"),
      uncut: z.boolean().default(false).describe('All of it, however long'),
      short: z.boolean().default(false).describe('The form that a hook delivers, of at most 10,000 characters'),
    }),
    async run(baton, { instance, uncut, short }, call) {
      const { findPacket } = await import('../relief/find-packet.ts')
      return {
        text: await findPacket(
          baton,
          await resolveActingInstance(baton, instance, call),
          uncut ? 'uncut' : short ? 'short' : undefined,
        ),
      }
    },
    text: ({ text }) => text,
  }),

  resume: operation({
    summary: 'Resume a session in a terminal. One that its agent deleted is restored first',
    who: 'person',
    args: ['session'],
    input: z.object({
      session: z.string().min(1).describe('The session'),
      cwd: z.string().min(1).optional().describe('Resume it in this folder'),
      launch: launchField,
    }),
    async run(baton, { session, cwd, launch }, call) {
      const { checkFolder, resumeSession } = await import('../relief/launch.ts')
      const found = await findNamedSession(baton, session, call)
      const folder = cwd ? resolve(call.cwd, cwd) : found.cwd
      checkFolder(folder)
      const stored = found.kept
        ? await (await import('../install/bring-back.ts')).bringBack(baton, found, folder, call)
        : found
      return startHere(call, launch, (open) => resumeSession(baton, stored, folder, open))
    },
    text: launchText,
  }),
}
