import type { Access } from '../agents/launch-settings.ts'
import type { Store } from '../store/store.ts'
import { Refusal } from '../system/errors.ts'

/** A person's approval, given beforehand, of the reliefs that usage limits will raise. */
export interface Order {
  id: string
  /** Null for all projects. */
  project: string | null
  /** Names of profiles, in the order in which they are tried. */
  targets: string[]
  /** Null where a successor gets no more than its predecessor had. */
  access: Access | null
  handBack: boolean
  /** The names, without values, of the environment's variables where the person gave it. */
  variables: string[]
  givenAt: number
  /** Null until it is removed. An order that has ended keeps its row, since its steps refer to it. */
  endsAt: number | null
}

type Row = Omit<Order, 'targets' | 'variables' | 'handBack'> & { targets: string; variables: string; handBack: number }

function ordersWhere(store: Store, condition: string, value: unknown): Order[] {
  const sql = `SELECT id, project, targets, access, hand_back AS handBack, variables, given_at AS givenAt,
    ends_at AS endsAt FROM orders WHERE ${condition} ORDER BY project IS NULL, rowid DESC`
  return store.all<Row>(sql, value).map((row) => ({
    ...row,
    targets: JSON.parse(row.targets),
    variables: JSON.parse(row.variables),
    handBack: row.handBack === 1,
  }))
}

/** Those that stand, by precedence: a project's own before one for all projects, and then the newest first. */
export const listOrders = (store: Store): Order[] =>
  ordersWhere(store, 'ends_at IS NULL OR ends_at > ?', store.machine.now())

export const getOrder = (store: Store, id: string): Order => ordersWhere(store, 'id = ?', id)[0] as Order

/** Read afresh, so call it inside the transaction that relies on it. */
export function requireStanding(store: Store, id: string): Order {
  const order = listOrders(store).find((one) => one.id === id)
  if (!order) throw new Refusal('no-order', `There is no standing order "${id}". \`baton orders\` lists them.`)
  return order
}

export function insertOrder(store: Store, { targets, variables, handBack, ...order }: Order): void {
  store.insert('orders', {
    ...order,
    targets: JSON.stringify(targets),
    variables: JSON.stringify(variables),
    handBack: Number(handBack),
  })
}

export function removeOrder(store: Store, id: string): void {
  // The end is not the present time, so that a clock which is set back revives no order.
  store.write(() => store.update('orders', { endsAt: 0 }, { id: requireStanding(store, id).id }))
}
