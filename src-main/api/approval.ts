import { resolve } from 'node:path'
import { z } from 'zod'
import { agentIds } from '../agents/index.ts'
import { accessLevels } from '../agents/launch-settings.ts'
import type { Baton } from '../catalog/baton.ts'
import { batchText, isRefused } from '../relief/batch.ts'
import { bindStartedSuccessors } from '../relief/bind.ts'
import { approvedText, viewText } from '../relief/review-text.ts'
import { causes, type Relief, type SuccessorChoice } from '../team/relief-types.ts'
import { getRelief, updateRelief } from '../team/reliefs.ts'
import { carries, optionalPartIds } from '../views/packet/parts.ts'
import { type Call, operation } from './define-operation.ts'
import { launchField, reliefField, resolveNamedInstance, setField, yesField } from './fields.ts'

export const continueField = z
  .boolean()
  .optional()
  .describe('The successor goes on at once, rather than saying what it understood and waiting')

export const choiceFields = {
  agent: z.enum(agentIds).optional().describe("Start a new session of this agent. The predecessor's by default"),
  profile: z.string().min(1).optional().describe("Start the new session in this profile. The predecessor's by default"),
  to: z.string().min(1).optional().describe('Give the work to this instance, which is already there'),
  sameTerminal: z
    .boolean()
    .optional()
    .describe("The successor is the session that /clear starts in the predecessor's terminal"),
  cwd: z.string().min(1).optional().describe('Start the new session in this folder'),
  model: z.string().optional().describe("The new session's model. Empty for the agent's own default"),
  access: z
    .enum([...accessLevels, 'inherited'])
    .optional()
    .describe("What the new session may do unasked: only plan, nothing, edit the project's files, or anything"),
  forProject: z
    .boolean()
    .optional()
    .describe('Use that --access in this project wherever Baton would have to pick one'),
  preset: z
    .string()
    .min(1)
    .optional()
    .describe("Start the new session with these saved launch settings, not its predecessor's"),
  set: setField,
  continue: continueField,
  carry: z
    .enum(carries)
    .optional()
    .describe("A copy of the session itself, a packet, or only your words and the work's state"),
  leaveOut: z.array(z.enum(optionalPartIds)).optional().describe('Leave this part out of the packet'),
}

export const shownSchema = z.object({
  claims: z.array(z.string()),
  handoff: z.string(),
  instructions: z.string(),
  successor: z.string(),
})
export const shownField = shownSchema
  .optional()
  .describe('The `review.shown` of the review that this approves. By default that of your last `relief show`')

async function readChoice(baton: Baton, input: SuccessorChoice, call: Call): Promise<SuccessorChoice> {
  const { agent, profile, to, sameTerminal, cwd, model, access, forProject, preset, set } = input
  const instance = to && (await resolveNamedInstance(baton, to, call, true)).id
  return {
    agent,
    profile,
    to: instance,
    sameTerminal,
    cwd: cwd && resolve(call.cwd, cwd),
    model,
    access,
    forProject,
    preset,
    set,
    continue: input.continue,
    carry: input.carry,
    leaveOut: input.leaveOut,
  }
}

const requestField = reliefField
  .optional()
  .describe("The relief's id, or its session's. The only one that waits by default")

const findRequest = async (baton: Baton, name: string | undefined, { cwd }: Call): Promise<Relief> =>
  (await import('../relief/waiting.ts')).findNamedRelief(baton, name, cwd)

export const approvalOperations = {
  'relief show': operation({
    summary: 'Review a relief: why, what moves, the warnings and the packet',
    who: 'anyone',
    args: ['id'],
    input: z.object({
      id: requestField,
      ...choiceFields,
      remember: z.boolean().default(true).describe('Hold a later approval to what this shows'),
    }),
    async run(baton, input, call) {
      const { buildView } = await import('../relief/review-view.ts')
      await bindStartedSuccessors(baton)
      const choice = await readChoice(baton, input, call)
      const view = await buildView(
        baton,
        await findRequest(baton, input.id, call),
        choice,
        call.caller.kind === 'person',
      )
      if (view.review && input.remember && call.caller.kind === 'person')
        updateRelief(baton.store, view.id, { shown: view.review.shown })
      return view
    },
    text: viewText,
  }),

  'relief approve': operation({
    summary: 'Approve a relief: move everything to the successor, and start it',
    who: 'person',
    args: ['id'],
    input: z.object({ id: requestField, ...choiceFields, launch: launchField, shown: shownField, yes: yesField }),
    run: async (baton, input, call) =>
      (await import('../relief/confirm.ts')).approveOne(
        baton,
        (await findRequest(baton, input.id, call)).id,
        await readChoice(baton, input, call),
        input,
        call.confirm,
      ),
    text: approvedText,
  }),

  'relief approve-all': operation({
    summary: 'Approve several reliefs with one choice of successor. Each succeeds or is refused by itself',
    who: 'person',
    args: ['ids'],
    input: z
      .object({
        ids: z.array(reliefField).default([]).describe("The reliefs' ids. Every request that waits by default"),
        cause: z.array(z.enum(causes)).optional().describe('In place of ids: the requests with this cause'),
        ...choiceFields,
        launch: launchField,
        shown: z.record(z.string(), shownSchema).optional().describe('The `review.shown` of each relief, by its id'),
        yes: yesField,
      })
      .refine(({ ids, cause }) => !cause || ids.length === 0, 'Give ids or a cause, not both.'),
    run: async (baton, input, call) =>
      (await import('../relief/confirm.ts')).approveAll(
        baton,
        input.ids,
        await readChoice(baton, input, call),
        input,
        call.confirm,
      ),
    text: (results) => batchText(results, approvedText) || 'No request waits.',
    failed: (results) => results.some(isRefused),
  }),

  'relief suggest': operation({
    summary: 'Give the successor that the window opens a review with',
    who: 'person',
    hidden: true,
    args: ['id'],
    input: z.object({ id: reliefField }),
    run: async (baton, { id }) =>
      (await import('../relief/candidates.ts')).suggestChoice(baton, getRelief(baton.store, id)),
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
    run: async (baton, input, call) =>
      (await import('../relief/confirm.ts')).approveWhenIdle(
        baton,
        input.id,
        await readChoice(baton, input, call),
        input,
        call.confirm,
      ),
    text: ({ id, state, whenIdle, refusal }) =>
      whenIdle
        ? `Relief ${id} is approved when the turn ends, by the window, \`baton watch\` or the hooks.`
        : `Relief ${id} is ${state}.${refusal ? ` ${refusal}` : ''}`,
    failed: ({ refusal }) => refusal !== null,
  }),
}
