import { resolve } from 'node:path'
import { z } from 'zod'
import { agentIds } from '../agents/index.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Approved } from '../relief/approve.ts'
import { settle } from '../relief/bind.ts'
import { type Choice, getRelief, reliefIn, type Shown, updateRelief } from '../relief/reliefs.ts'
import { Changed } from '../relief/shown.ts'
import { launchText, viewText } from '../relief/text.ts'
import { count } from '../system/text.ts'
import { launchField, namedInstance, reliefField, yesField } from './fields.ts'
import { type Call, operation } from './operation.ts'

const choiceFields = {
  agent: z.enum(agentIds).optional().describe("Start a new session of this agent. The predecessor's by default"),
  profile: z.string().min(1).optional().describe("Start the new session in this profile. The predecessor's by default"),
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
  { agent, profile, to, sameTerminal, cwd, model, continue: atOnce }: Choice,
  call: Call,
): Promise<Choice> {
  const instance = to && (await namedInstance(baton, to, call, true)).id
  return { agent, profile, to: instance, sameTerminal, cwd: cwd && resolve(call.cwd, cwd), model, continue: atOnce }
}

/** What the person has seen: the review that they confirm now, else the one that they name or last asked for. */
async function shownFor(baton: Baton, id: string, choice: Choice, given: { yes: boolean; shown?: Shown }, call: Call) {
  const relief = reliefIn(baton.store, id, 'requested')
  if (given.shown) return given.shown
  if (given.yes && !relief.shown) return undefined
  const view = await (await import('../relief/view.ts')).viewOf(baton, relief, choice)
  const now = view.review?.shown as Shown
  if (!given.yes || !relief.shown) {
    // Where nobody can be asked, the review is printed and the command is run again with --yes.
    updateRelief(baton.store, id, { shown: now })
    await call.confirm(viewText(view))
    return now
  }
  // A successor that the command itself names is one that the person has seen.
  const named = [choice.agent, choice.profile, choice.to, choice.sameTerminal, choice.cwd, choice.model].some(Boolean)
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
    ...warnings
      .filter(({ code }) => route !== 'running' || code !== 'unreachable')
      .map(({ message }) => `Warning: ${message}`),
    next,
  ]
    .filter(Boolean)
    .join('\n')
}

export const approvalOperations = {
  'relief show': operation({
    summary: 'Review a relief: why, what moves, the warnings and the packet',
    who: 'anyone',
    args: ['id'],
    input: z.object({
      id: reliefField,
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
    input: z.object({ id: reliefField, ...choiceFields, launch: launchField, shown: shownField, yes: yesField }),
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
      id: reliefField,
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
}
