import { resolve } from 'node:path'
import { z } from 'zod'
import { agentIds } from '../agents/agent.ts'
import type { Baton } from '../catalog/baton.ts'
import { reasonsField } from '../handoff/reasons.ts'
import type { Approved } from '../relief/approve.ts'
import { settle } from '../relief/bind.ts'
import { type Choice, getRelief, reliefIn, reliefsWhere, type Shown, updateRelief } from '../relief/reliefs.ts'
import { letGo, reject, request, snooze } from '../relief/request.ts'
import { Changed } from '../relief/shown.ts'
import { launchText, summaryLine, viewText } from '../relief/text.ts'
import { count } from '../system/text.ts'
import { findInstance, getInstance, instanceOfSession } from '../team/instances.ts'
import { actingInstance, namedInstance, yesField } from './fields.ts'
import { type Call, operation } from './operation.ts'

const idField = z.string().min(1).describe("The relief's id")
const launchField = z.boolean().default(true).describe('Open a terminal and start it')

const choiceFields = {
  agent: z.enum(agentIds).optional().describe("Start a new session of this agent. The predecessor's by default"),
  to: z.string().min(1).optional().describe('Give the work to this instance, which is already there'),
  sameTerminal: z
    .boolean()
    .optional()
    .describe("The successor is the session that /clear starts in the predecessor's terminal"),
  cwd: z.string().min(1).optional().describe('Start the new session in this folder'),
  model: z.string().min(1).optional().describe("The new session's model"),
  continue: z
    .boolean()
    .optional()
    .describe('The successor goes on at once, rather than saying what it understood and waiting'),
}

const shownField = z
  .object({ claims: z.array(z.string()), handoff: z.string(), instructions: z.string(), successor: z.string() })
  .optional()
  .describe('The `review.shown` of the review that this approves. By default that of your last `relief show`')

async function choiceOf(
  baton: Baton,
  { agent, to, sameTerminal, cwd, model, continue: atOnce }: Choice,
  call: Call,
): Promise<Choice> {
  const instance = to && (await namedInstance(baton, to, call, true)).id
  return { agent, to: instance, sameTerminal, cwd: cwd && resolve(call.cwd, cwd), model, continue: atOnce }
}

/** What the person has seen: the review that they confirm now, else the one that they name or last asked for. */
async function shownFor(baton: Baton, id: string, choice: Choice, given: { yes: boolean; shown?: Shown }, call: Call) {
  const relief = reliefIn(baton.store, id, 'requested')
  if (given.shown) return given.shown
  if (given.yes && !relief.shown) return undefined
  const view = await (await import('../relief/view.ts')).viewOf(baton, relief, choice)
  const now = view.review?.shown as Shown
  if (!given.yes) await call.confirm(viewText(view))
  if (!given.yes || !relief.shown) return now
  // A successor that the command itself names is one that the person has seen.
  const named = [choice.agent, choice.to, choice.sameTerminal, choice.cwd, choice.model].some(Boolean)
  return named ? { ...relief.shown, successor: now.successor } : relief.shown
}

function approvedText(result: Approved): string {
  const { id, predecessor, successor, route, claims, warnings } = result
  const moved = route === 'resume' ? `${successor} holds` : `${successor} replaces ${predecessor}, with`
  const next =
    (route === 'clear' && "Type /clear in the predecessor's terminal within 30 minutes.") ||
    launchText(result) ||
    (route === 'running' && 'It gets the packet at its next turn.')
  return [
    `${moved} ${count(claims.length, 'claim')}. To undo: baton relief undo ${id}`,
    ...warnings.map(({ message }) => `Warning: ${message}`),
    next,
  ]
    .filter(Boolean)
    .join('\n')
}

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
      const predecessor = (await actingInstance(baton, instance, call, true)).id
      const requestedBy =
        caller.kind === 'person'
          ? 'person'
          : (instanceOfSession(store, caller.session ?? '')?.id ?? caller.agent ?? 'An agent')
      return { id: request(store, predecessor, { cause: 'asked', requestedBy, reasons: reason }).id, predecessor }
    },
    text: ({ id, predecessor }) =>
      `Relief ${id} of ${predecessor} waits for a person. To review it: baton relief show ${id}`,
  }),

  'relief list': operation({
    summary: 'List the reliefs, newest first',
    who: 'anyone',
    input: z.object({ refresh: z.boolean().default(true).describe('Look for sessions that need one first') }),
    async run(baton, { refresh }) {
      if (refresh) await baton.catalog.refresh()
      await settle(baton)
      if (refresh) (await import('../relief/raise.ts')).raiseReliefs(baton, baton.catalog.list())
      return (await import('../relief/summary.ts')).summaries(baton, reliefsWhere(baton.store, 'true'))
    },
    text: (reliefs) =>
      reliefs.map(summaryLine).join('\n') || 'No reliefs. `baton relief request SESSION` asks for one.',
  }),

  'relief show': operation({
    summary: 'Review a relief: why, what moves, the warnings and the packet',
    who: 'anyone',
    args: ['id'],
    input: z.object({
      id: idField,
      ...choiceFields,
      remember: z.boolean().default(true).describe('Hold a later approval to what this shows'),
    }),
    async run(baton, input, call) {
      const { viewOf } = await import('../relief/view.ts')
      await settle(baton)
      const view = await viewOf(baton, getRelief(baton.store, input.id), await choiceOf(baton, input, call))
      if (view.review && input.remember && call.caller.kind === 'person')
        updateRelief(baton.store, input.id, { shown: view.review.shown })
      return view
    },
    text: viewText,
  }),

  'relief approve': operation({
    summary: 'Approve a relief: move everything to the successor, and start it',
    who: 'person',
    args: ['id'],
    input: z.object({ id: idField, ...choiceFields, launch: launchField, shown: shownField, yes: yesField }),
    async run(baton, input, call) {
      const { approve } = await import('../relief/approve.ts')
      const choice = await choiceOf(baton, input, call)
      const shown = await shownFor(baton, input.id, choice, input, call)
      return approve(baton, input.id, choice, shown, input.launch).catch((error) => {
        if (error instanceof Changed && !input.shown) updateRelief(baton.store, input.id, { shown: error.shown })
        throw error
      })
    },
    text: approvedText,
  }),

  'relief approve-when-idle': operation({
    summary: "Approve a relief once the predecessor's turn ends, if nothing that you were shown has changed",
    who: 'person',
    args: ['id'],
    input: z.object({
      id: idField,
      ...choiceFields,
      launch: launchField,
      shown: shownField,
      cancel: z.boolean().default(false).describe('Take that approval back'),
      yes: yesField,
    }),
    async run(baton, input, call) {
      const { store } = baton
      const { id, launch, cancel } = input
      const choice = await choiceOf(baton, input, call)
      const { reviewOf } = await import('../relief/review.ts')
      const shown = cancel
        ? undefined
        : ((await shownFor(baton, id, choice, input, call)) ??
          (await reviewOf(baton, getRelief(store, id), choice)).shown)
      store.write(() =>
        updateRelief(store, reliefIn(store, id, 'requested').id, {
          whenIdle: shown ? { choice, shown, launch } : null,
        }),
      )
      await (await import('../relief/when-idle.ts')).approveIdle(baton)
      const { state, whenIdle } = getRelief(store, id)
      return { id, state, whenIdle: whenIdle !== null }
    },
    text: ({ id, state, whenIdle }) =>
      whenIdle
        ? `Relief ${id} is approved when the turn ends, by the window, \`baton watch\` or the hooks.`
        : `Relief ${id} is ${state}.`,
  }),

  'relief reject': operation({
    summary: 'Turn a request down',
    who: 'person',
    args: ['id'],
    input: z.object({ id: idField, release: z.boolean().default(false).describe("Release the instance's claims too") }),
    run: ({ store }, { id, release }) => ({ id, state: 'rejected' as const, released: reject(store, id, release) }),
    text: ({ id, released }) =>
      `Rejected relief ${id}.${released.length > 0 ? ` Released ${released.join(', ')}.` : ''}`,
  }),

  'relief snooze': operation({
    summary: 'Keep a request quiet for a while',
    who: 'person',
    args: ['id'],
    input: z.object({
      id: idField,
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
    input: z.object({ id: idField, cwd: choiceFields.cwd, launch: launchField }),
    async run(baton, { id, cwd, launch }, call) {
      await settle(baton)
      return (await import('../relief/launch.ts')).launchAgain(baton.store, id, cwd && resolve(call.cwd, cwd), launch)
    },
    text: (launched) => launchText(launched) || "Type /clear in the predecessor's terminal within 30 minutes.",
  }),

  'relief undo': operation({
    summary: 'Give the work back to the predecessor. No file is touched',
    who: 'person',
    args: ['id'],
    input: z.object({ id: idField, yes: yesField }),
    async run(baton, { id }) {
      await settle(baton)
      const { successor, predecessor } = reliefIn(baton.store, id, 'approved')
      const { recordOf } = await import('../relief/record.ts')
      const record =
        successor && successor !== predecessor ? await recordOf(baton, getInstance(baton.store, successor)) : undefined
      return (await import('../relief/undo.ts')).undo(baton.store, id, record?.brief.filesChanged ?? [])
    },
    text: ({ predecessor, claims }) =>
      `${predecessor} has the work again, with ${count(claims.length, 'claim')}. No file was touched.`,
  }),

  'relief let-go': operation({
    summary: "Lift a replaced instance's fence",
    who: 'person',
    args: ['id'],
    input: z.object({ id: idField.describe("The relief's id, or the fenced instance"), yes: yesField }),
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
    tool: 'packet',
    args: ['instance'],
    input: z.object({
      instance: z.string().min(1).optional().describe("An instance or its session. An agent's own by default"),
      uncut: z.boolean().default(false).describe('All of it, however long'),
    }),
    async run(baton, { instance, uncut }, call) {
      const { packetOf } = await import('../relief/given.ts')
      return { text: await packetOf(baton, await actingInstance(baton, instance, call), uncut) }
    },
    text: ({ text }) => text,
  }),

  resume: operation({
    summary: 'Resume a session in a terminal',
    who: 'person',
    args: ['session'],
    input: z.object({
      session: z.string().min(1).describe('The session'),
      cwd: z.string().min(1).optional().describe('Resume it in this folder'),
      launch: launchField,
    }),
    async run(baton, { session, cwd, launch }, call) {
      const { resumeSession } = await import('../relief/launch.ts')
      const found = await (await import('../team/sessions.ts')).findSession(baton, session, call.cwd)
      return resumeSession(baton.store, found, cwd ? resolve(call.cwd, cwd) : found.cwd, launch)
    },
    text: launchText,
  }),
}
