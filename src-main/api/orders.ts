import { existsSync } from 'node:fs'
import { z } from 'zod'
import { accessLevels } from '../agents/launch-settings.ts'
import { rememberProfile } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import type { OrderPreview } from '../orders/give.ts'
import { insertOrder, listOrders, removeOrder } from '../orders/orders.ts'
import { listRecentSteps, ordersText, orderText, previewText, viewOrder } from '../orders/view.ts'
import { writeSettings } from '../store/settings.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { typedPath } from '../system/machine.ts'
import { type Call, operation } from './define-operation.ts'
import { yesField } from './fields.ts'

const terms = z.object({
  targets: z.array(z.string().min(1)).min(1).describe('Profiles or agents, in the order in which to try them'),
  cwd: z.string().min(1).optional().describe("A folder of the project that it covers. This folder's by default"),
  allProjects: z.boolean().default(false).describe('Cover every project'),
  for: z.string().optional().describe('How long it stands, such as 8h or 3d. Until it is removed by default'),
  handBack: z.boolean().default(false).describe("Hand the work back at the reset, between the successor's turns"),
  access: z
    .enum(accessLevels)
    .optional()
    .describe('What successors may do unasked, even if that is more than their predecessor could'),
})

async function preview(baton: Baton, input: z.output<typeof terms>, call: Call): Promise<OrderPreview> {
  if (input.allProjects && input.cwd) throw new UsageError('Choose --cwd or --all-projects, not both.')
  const folder = input.allProjects ? null : typedPath(baton.machine, call.cwd, input.cwd ?? '.')
  if (folder && !existsSync(folder)) throw new Refusal('no-folder', `${folder} does not exist.`)
  if (!baton.catalog.isWatched) await baton.catalog.refresh(call)
  const { previewOrder } = await import('../orders/give.ts')
  return previewOrder(baton, { ...input, folder, duration: input.for }, call.cwd)
}

export const orderOperations = {
  orders: operation({
    summary: 'List the standing orders, which say where work goes on at a usage limit',
    who: 'anyone',
    effect: 'reads',
    input: z.object({}),
    run: ({ store }) => listOrders(store).map((order) => viewOrder(store, order)),
    text: (orders) => ordersText(orders, []) || 'No standing order. `baton orders add TARGET...` gives one.',
  }),

  'orders add': operation({
    summary: 'Approve beforehand that, at a usage limit, work goes on under the first of these that has room',
    who: 'person',
    args: ['targets'],
    input: terms.extend({ yes: yesField }),
    async run(baton, input, call) {
      const { store, machine } = baton
      const previewed = await preview(baton, input, call)
      const { order, profiles, targets, warnings } = previewed
      if (!input.yes) await call.confirm(previewText(store, previewed))
      for (const profile of profiles) rememberProfile(machine, profile)
      insertOrder(store, order)
      return { ...viewOrder(store, order), successors: targets, warnings, preview: previewText(store, previewed) }
    },
    text: (given, { yes }) =>
      `${yes ? given.preview : orderText(given)}\nThe order stands. \`baton orders remove ${given.id}\` ends it.`,
  }),

  'orders preview': operation({
    summary: 'Show what an order would allow, and what it could not do',
    who: 'person',
    effect: 'reads',
    hidden: true,
    args: ['targets'],
    input: terms,
    async run(baton, input, call) {
      const { order, targets, warnings, notes } = await preview(baton, input, call)
      return { text: viewOrder(baton.store, order).text, targets, warnings, notes }
    },
  }),

  'orders remove': operation({
    summary: 'End a standing order. Work that it moved stays where it is',
    who: 'person',
    args: ['id'],
    input: z.object({ id: z.string().min(1).describe("The order's id") }),
    run({ store }, { id }) {
      removeOrder(store, id)
      return { id }
    },
    text: ({ id }) => `Order ${id} has ended.`,
  }),

  'orders steps': operation({
    summary: 'List what standing orders did lately',
    who: 'anyone',
    effect: 'reads',
    hidden: true,
    input: z.object({}),
    run: listRecentSteps,
    text: (steps) => ordersText([], steps),
  }),

  'orders seen': operation({
    summary: 'Note that you have seen what standing orders did',
    who: 'person',
    hidden: true,
    input: z.object({ step: z.number().int().min(0).describe('The last step that was shown') }),
    run({ store }, { step }) {
      writeSettings(store, { seenOrderStep: step })
      return { step }
    },
  }),
}
