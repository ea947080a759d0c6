import type { Baton } from '../catalog/baton.ts'
import { readSettings } from '../store/settings.ts'
import type { Store } from '../store/store.ts'
import { listUnder } from '../system/text.ts'
import { day, formatMinute } from '../system/time.ts'
import { getInstance } from '../team/instances.ts'
import { getProjectName } from '../team/projects.ts'
import { findInstanceTitle } from '../team/titles.ts'
import type { OrderPreview } from './give.ts'
import type { Order } from './orders.ts'
import { findSessionOf } from './session.ts'
import { listStepsSince, type Step } from './steps.ts'

export interface OrderView extends Omit<Order, 'variables' | 'project'> {
  /** Its name. Null for all projects. */
  project: string | null
  /** What it says, as one sentence without its end. */
  text: string
}

export interface StepView extends Pick<Step, 'id' | 'at' | 'order' | 'relief' | 'instance' | 'event' | 'text'> {
  /** That of the work. */
  title: string | null
}

export function viewOrder(store: Store, { variables: _, ...order }: Order): OrderView {
  const project = order.project && getProjectName(store, order.project)
  const access = order.access ? `, with the access "${order.access}"` : ''
  const back = order.handBack ? ', and hand back at the reset' : ''
  const text = `At a usage limit in ${project ?? 'any project'}, go on under ${order.targets.join(', then ')}${access}${back}.`
  return { ...order, project, text }
}

export function viewStep(baton: Baton, { about: _, progress: __, ...step }: Step): StepView {
  const instance = getInstance(baton.store, step.instance)
  return { ...step, title: findInstanceTitle(baton, instance, findSessionOf(baton, instance)) }
}

/** What orders did in the last 24 hours, and in the last week if the person has not seen it. Oldest first. */
export function listRecentSteps(baton: Baton): (StepView & { seen: boolean })[] {
  const { seenOrderStep } = readSettings(baton.store)
  const now = baton.machine.now()
  return listStepsSince(baton.store, now - 7 * day)
    .filter(({ id, at }) => id > seenOrderStep || at > now - day)
    .map((step) => ({ ...viewStep(baton, step), seen: step.id <= seenOrderStep }))
}

export const orderText = ({ text, endsAt }: OrderView): string =>
  `${text} It stands until ${endsAt === null ? 'you remove it' : formatMinute(endsAt)}.`

export const stepText = ({ at, title, text }: StepView): string =>
  `${formatMinute(at)}  ${title ? `${title}: ` : ''}${text}`

export function ordersText(orders: OrderView[], steps: StepView[]): string {
  const sections = [
    listUnder('What standing orders did', steps.map(stepText), Number.POSITIVE_INFINITY),
    listUnder(
      'Standing orders (`baton orders remove ID` ends one)',
      orders.map((order) => `${order.id}  ${orderText(order)}`),
    ),
  ]
  return sections.flatMap((lines) => lines.join('\n') || []).join('\n\n')
}

export function previewText(store: Store, { order, targets, warnings, notes }: OrderPreview): string {
  return [
    orderText(viewOrder(store, order)),
    ...targets.map(({ label, access }) => `  ${label} ${access}.`),
    ...warnings.map((warning) => `Warning: ${warning}`),
    ...notes,
  ].join('\n')
}
