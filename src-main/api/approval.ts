import { resolve } from 'node:path'
import { z } from 'zod'
import { agentIds } from '../agents/index.ts'
import { accessLevels } from '../agents/launch-settings.ts'
import type { Baton } from '../catalog/baton.ts'
import type { Approved } from '../relief/approval/approve.ts'
import { batchText, eachRelief, isRefused } from '../relief/approval/batch.ts'
import { Changed } from '../relief/review/review-fingerprint.ts'
import { launchText, viewText } from '../relief/review/text.ts'
import type { ReliefView } from '../relief/review/view.ts'
import { bindStartedSuccessors } from '../relief/successor/bind.ts'
import { count } from '../system/text.ts'
import type { Shown, SuccessorChoice } from '../team/relief-types.ts'
import { getRelief, listOpenRequests, requireRelief, updateRelief } from '../team/reliefs.ts'
import { optionalPartIds } from '../views/packet/parts.ts'
import { type Call, operation } from './define-operation.ts'
import { launchField, reliefField, resolveNamedInstance, setField, yesField } from './fields.ts'

export const continueField = z
  .boolean()
  .optional()
  .describe('The successor goes on at once, rather than saying what it understood and waiting')

const choiceFields = {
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
    leaveOut: input.leaveOut,
  }
}

/** Builds a review for the person to confirm, or returns the one that they last asked for. */
async function lookAt(
  baton: Baton,
  id: string,
  choice: SuccessorChoice,
  yes: boolean,
): Promise<{ shown?: Shown; unseen?: ReliefView }> {
  const relief = requireRelief(baton.store, id, 'requested')
  if (yes && !relief.shown) return {}
  const view = await (await import('../relief/review/view.ts')).buildView(baton, relief, choice)
  const now = view.review?.shown as Shown
  if (!yes || !relief.shown) {
    // Where nobody can be asked, the review is printed and the command is run again with --yes.
    updateRelief(baton.store, id, { shown: now })
    return { shown: now, unseen: view }
  }
  // If the command itself names the successor, the person has seen that choice, and it does not count as a change.
  const { namesNewSession } = await import('../relief/successor/successor.ts')
  const named = namesNewSession(choice) || choice.to || choice.sameTerminal || choice.leaveOut
  return { shown: named ? { ...relief.shown, successor: now.successor } : relief.shown }
}

/** What the person has seen: the review that they confirm now, else the one that they name or last asked for. */
async function confirmReview(
  baton: Baton,
  id: string,
  choice: SuccessorChoice,
  given: { yes: boolean; shown?: Shown },
  call: Call,
): Promise<Shown | undefined> {
  if (given.shown) return given.shown
  const { shown, unseen } = await lookAt(baton, id, choice, given.yes)
  if (unseen) await call.confirm(viewText(unseen))
  return shown
}

/**
 * Approves what was shown. If that has changed, the refusal shows how and records it as seen, so repeating the command
 * succeeds.
 */
async function approveShown(
  baton: Baton,
  id: string,
  choice: SuccessorChoice,
  shown: Shown | undefined,
  { launch, remember }: { launch: boolean; remember: boolean },
): Promise<Approved> {
  const { approve } = await import('../relief/approval/approve.ts')
  return approve(baton, id, choice, shown, launch).catch((error) => {
    if (error instanceof Changed && remember) updateRelief(baton.store, id, { shown: error.shown })
    throw error
  })
}

export function approvedText(result: Approved): string {
  const { id, predecessor, successor, route, claims, warnings } = result
  const moved = route === 'resume' ? `${successor} holds` : `${successor} replaces ${predecessor}, with`
  const next =
    (route === 'clear' && "Type /clear in the predecessor's terminal within 30 minutes.") ||
    launchText(result) ||
    (route === 'running' && 'It gets the packet at its next turn.')
  return [
    `${moved} ${count(claims.length, 'claim')}. To undo: baton relief undo ${id}`,
    // The launch's own text says what to type.
    ...warnings
      .filter(({ code }) => code !== 'keypress' && (route !== 'running' || code !== 'unreachable'))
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
      const { buildView } = await import('../relief/review/view.ts')
      await bindStartedSuccessors(baton)
      const choice = await readChoice(baton, input, call)
      const view = await buildView(baton, getRelief(baton.store, input.id), choice, call.caller.kind === 'person')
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
      const choice = await readChoice(baton, input, call)
      const shown = await confirmReview(baton, input.id, choice, input, call)
      return approveShown(baton, input.id, choice, shown, { launch: input.launch, remember: !input.shown })
    },
    text: approvedText,
  }),

  'relief approve-all': operation({
    summary: 'Approve several reliefs with one choice of successor. Each succeeds or is refused by itself',
    who: 'person',
    args: ['ids'],
    input: z.object({
      ids: z.array(reliefField).default([]).describe("The reliefs' ids. Every request that waits by default"),
      ...choiceFields,
      launch: launchField,
      shown: z.record(z.string(), shownSchema).optional().describe('The `review.shown` of each relief, by its id'),
      yes: yesField,
    }),
    async run(baton, input, call) {
      const { store, catalog, machine } = baton
      const choice = await readChoice(baton, input, call)
      if (input.ids.length === 0) {
        await catalog.refresh()
        ;(await import('../relief/requests/raise.ts')).raiseReliefs(baton, catalog.list())
      }
      const ids =
        input.ids.length > 0
          ? [...new Set(input.ids)]
          : listOpenRequests(store)
              .filter(({ snoozedUntil }) => (snoozedUntil ?? 0) <= machine.now())
              .map(({ id }) => id)
              .reverse()
      const looks = await eachRelief(baton, ids, async (id) => ({
        id,
        ...(input.shown?.[id] ? { shown: input.shown[id] } : await lookAt(baton, id, choice, input.yes)),
      }))
      const unseen = looks.flatMap((look) =>
        'unseen' in look && look.unseen ? viewText({ ...look.unseen, packet: null }) : [],
      )
      if (unseen.length > 0)
        await call.confirm(`${unseen.join('\n\n')}\n\n\`baton relief show ID\` prints each packet.`)
      return eachRelief(baton, ids, async (id) => {
        const look = looks.find((one) => one.id === id) as (typeof looks)[number]
        if (isRefused(look)) return look
        return approveShown(baton, id, choice, look.shown, { launch: input.launch, remember: !input.shown })
      })
    },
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
      (await import('../relief/successor/candidates.ts')).suggestChoice(baton, getRelief(baton.store, id)),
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
      const choice = await readChoice(baton, input, call)
      const { buildReview } = await import('../relief/review/review.ts')
      const shown = cancel
        ? undefined
        : ((await confirmReview(baton, id, choice, input, call)) ??
          (await buildReview(baton, getRelief(store, id), choice)).shown)
      store.write(() =>
        updateRelief(store, requireRelief(store, id, 'requested').id, {
          whenIdle: shown ? { choice, shown, launch } : null,
          refusal: null,
        }),
      )
      await (await import('../relief/approval/when-idle.ts')).approveIdle(baton)
      const { state, whenIdle, refusal } = getRelief(store, id)
      return { id, state, whenIdle: whenIdle !== null, refusal }
    },
    text: ({ id, state, whenIdle, refusal }) =>
      whenIdle
        ? `Relief ${id} is approved when the turn ends, by the window, \`baton watch\` or the hooks.`
        : `Relief ${id} is ${state}.${refusal ? ` ${refusal}` : ''}`,
    failed: ({ refusal }) => refusal !== null,
  }),
}
