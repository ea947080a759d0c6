import { z } from 'zod'
import type { Baton } from '../catalog/baton.ts'
import { batchText, eachRelief, isRefused } from '../relief/batch.ts'
import type { Reset } from '../relief/resets.ts'
import { approvedText, launchText, resetLine, viewText } from '../relief/review-text.ts'
import type { Shown } from '../team/relief-types.ts'
import { continueField, shownField, shownSchema } from './approval.ts'
import { operation } from './define-operation.ts'
import { launchField, reliefField, yesField } from './fields.ts'

async function readResets(baton: Baton, refresh = true): Promise<Reset[]> {
  if (refresh) await baton.catalog.refresh()
  return (await import('../relief/resets.ts')).listResets(baton)
}

/**
 * The reliefs that were named. With none named, all those whose limit has reset: the ones that moved, or the ones that
 * waited.
 */
async function resolveResetIds(baton: Baton, ids: string[], moved: boolean): Promise<string[]> {
  if (ids.length > 0) return [...new Set(ids)]
  return (await readResets(baton)).filter(({ holder }) => (holder !== null) === moved).map(({ id }) => id)
}

export const resetOperations = {
  'relief resets': operation({
    summary: 'List the instances whose usage limit has reset: those that waited, and those whose work moved',
    who: 'anyone',
    input: z.object({ refresh: z.boolean().default(true).describe('Read what is new in the sessions first') }),
    run: (baton, { refresh }) => readResets(baton, refresh),
    text: (resets) => resets.map(resetLine).join('\n') || 'No limit has reset for anyone who waits or was moved.',
  }),

  'relief dismiss-resets': operation({
    summary: 'Leave these instances as they are after their limit has reset',
    who: 'person',
    args: ['ids'],
    input: z.object({ ids: z.array(reliefField).min(1).describe("The reliefs' ids") }),
    async run({ store }, { ids }) {
      ;(await import('../relief/resets.ts')).dismissResets(store, ids)
      return { ids }
    },
    text: () => 'Nothing moved.',
  }),

  'relief continue': operation({
    summary: 'Resume the sessions that waited for their limit to reset, and tell them to go on',
    who: 'person',
    args: ['ids'],
    input: z.object({
      ids: z.array(reliefField).default([]).describe("The reliefs' ids. All that waited by default"),
      launch: launchField,
    }),
    async run(baton, { ids, launch }) {
      const { continueAfterReset } = await import('../relief/resets.ts')
      return eachRelief(baton, await resolveResetIds(baton, ids, false), (id) => continueAfterReset(baton, id, launch))
    },
    text: (results) => batchText(results, launchText) || 'Nobody waits for a limit that has reset.',
    failed: (results) => results.some(isRefused),
  }),

  'relief preview-hand-back': operation({
    summary: 'Give the review of a hand-back',
    who: 'person',
    hidden: true,
    args: ['id'],
    input: z.object({ id: reliefField, continue: continueField }),
    run: async (baton, input) =>
      (await import('../relief/hand-back.ts')).previewHandBack(baton, input.id, input.continue),
  }),

  'relief hand-back': operation({
    summary: "Give the work back to a relief's predecessor, with a packet of what happened since",
    who: 'person',
    args: ['id'],
    input: z.object({
      id: reliefField,
      continue: continueField,
      launch: launchField,
      shown: shownField,
      yes: yesField,
    }),
    async run(baton, input, call) {
      const { handBack, previewHandBack } = await import('../relief/hand-back.ts')
      const view = input.yes || input.shown ? undefined : await previewHandBack(baton, input.id, input.continue)
      if (view) await call.confirm(viewText(view))
      return handBack(baton, input.id, { ...input, shown: input.shown ?? view?.review?.shown })
    },
    text: approvedText,
  }),

  'relief hand-back-all': operation({
    summary: 'Hand several back. Each succeeds or is refused by itself',
    who: 'person',
    args: ['ids'],
    input: z.object({
      ids: z.array(reliefField).default([]).describe("The reliefs' ids. All whose limit has reset by default"),
      continue: continueField,
      launch: launchField,
      shown: z.record(z.string(), shownSchema).optional().describe('The `review.shown` of each hand-back, by its id'),
      yes: yesField,
    }),
    async run(baton, input, call) {
      const { handBack, previewHandBack } = await import('../relief/hand-back.ts')
      const ids = await resolveResetIds(baton, input.ids, true)
      const shown: Record<string, Shown | undefined> = { ...input.shown }
      if (!input.yes && !input.shown && ids.length > 0) {
        const views = await eachRelief(baton, ids, (id) => previewHandBack(baton, id, input.continue))
        for (const view of views) if (!isRefused(view)) shown[view.id] = view.review?.shown
        await call.confirm(batchText(views, (view) => viewText({ ...view, packet: null })))
      }
      return eachRelief(baton, ids, (id) => handBack(baton, id, { ...input, shown: shown[id] }))
    },
    text: (results) => batchText(results, approvedText) || 'No work waits to be handed back.',
    failed: (results) => results.some(isRefused),
  }),
}
