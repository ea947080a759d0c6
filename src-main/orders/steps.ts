import type { Store } from '../store/store.ts'
import { redact } from '../system/secrets/redact.ts'

/** The events that put an instance to work. */
const handovers = ['moved', 'handed-back', 'continued'] as const
export type Handover = (typeof handovers)[number]

/** One thing that a standing order did, or could not do. */
export interface Step {
  id: number
  at: number
  order: string
  relief: string
  /** The instance that has the work after this step. */
  instance: string
  event: Handover | 'started' | 'began' | 'waiting' | 'late' | 'failed'
  /** Tells apart steps of one relief and event, such as the failures of two targets. */
  about: string
  text: string
  /** For a handover: its terminal is `due`, was `opened`, or is `late` to begin. Null when nothing is left to do. */
  progress: 'due' | 'opened' | 'late' | null
}

export type NewStep = Pick<Step, 'order' | 'relief' | 'instance' | 'event' | 'text'> &
  Partial<Pick<Step, 'about' | 'progress'>>

const stepsWhere = (store: Store, condition: string, ...values: unknown[]): Step[] =>
  store.all<Step>(
    `SELECT id, at, order_id AS "order", relief, instance, event, about, text, progress FROM order_steps
     WHERE ${condition} ORDER BY +id`,
    ...values,
  )

export const listStepsSince = (store: Store, time: number): Step[] => stepsWhere(store, 'at >= ?', time)
export const listStepsAfter = (store: Store, id: number): Step[] => stepsWhere(store, 'id > ?', id)
export const listStepsOf = (store: Store, relief: string): Step[] => stepsWhere(store, 'relief = ?', relief)
export const listUnderWay = (store: Store): Step[] => stepsWhere(store, 'progress IS NOT NULL')

export const findLastStepId = (store: Store): number =>
  store.get<{ id: number | null }>('SELECT max(id) AS id FROM order_steps')?.id ?? 0

export const isHandover = ({ event }: Step): boolean => (handovers as readonly string[]).includes(event)

/** Undefined for a relief that a person approved. */
export const findHandover = (store: Store, relief: string): Step | undefined =>
  listStepsOf(store, relief).find(isHandover)

/** A step that is on record already is not recorded again. */
export function recordStep(store: Store, { order, about = '', progress = null, text, ...step }: NewStep): void {
  if (listStepsOf(store, step.relief).some((one) => one.event === step.event && one.about === about)) return
  store.insert('order_steps', { ...step, at: store.machine.now(), orderId: order, about, progress, text: redact(text) })
}

export function setProgress(store: Store, { id }: Step, progress: Step['progress']): void {
  store.update('order_steps', { progress }, { id })
}
