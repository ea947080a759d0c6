import { ArrowRight, Check, CircleAlert, Hourglass, type LucideIcon, Moon, Play, Plus, Undo2 } from 'lucide-react'
import type { ReactNode } from 'react'
import type { OrderView, StepView } from '../../src-main/orders/view.ts'
import {
  Button,
  call,
  clock,
  type Feature,
  Notice,
  navigate,
  Row,
  Rows,
  Section,
  toast,
  useQuery,
} from '../kit/index.ts'
import { giveOrder } from './give.tsx'

const icons: Record<StepView['event'], LucideIcon> = {
  moved: ArrowRight,
  'handed-back': Undo2,
  continued: Play,
  started: Play,
  began: Check,
  waiting: Hourglass,
  late: CircleAlert,
  failed: CircleAlert,
}

const isTrouble = ({ event }: StepView): boolean => event === 'late' || event === 'failed'
const until = ({ endsAt }: OrderView): string => `Until ${endsAt === null ? 'you remove it' : clock(endsAt)}.`
const showSteps = (): void => navigate({ screen: 'settings', id: 'orders' })

function RemoveButton({ order: { id } }: { order: OrderView }): ReactNode {
  const remove = (): unknown => call('orders remove', { id }).then(() => toast('The standing order has ended'))
  return <Button onClick={remove}>Remove</Button>
}

/** Every order is in sight on every screen, and so is what orders did that the person has not seen. */
function OrdersBanner(): ReactNode {
  const orders = useQuery('orders', {}).data ?? []
  const unseen = useQuery('orders steps', {}).data?.filter(({ seen }) => !seen) ?? []
  const last = unseen.findLast(isTrouble) ?? unseen.findLast(({ event }) => event !== 'started' && event !== 'began')
  const see = async (): Promise<void> => {
    showSteps()
    await call('orders seen', { step: unseen.at(-1)?.id ?? 0 })
  }
  return (
    <>
      {orders.map((order) => (
        <Notice key={order.id} icon={Moon} actions={<RemoveButton order={order} />}>
          {`${order.text} ${until(order)}`}
        </Notice>
      ))}
      {last && (
        <Notice tone={isTrouble(last) ? 'warn' : 'accent'} actions={<Button onClick={see}>See what happened</Button>}>
          {`${clock(last.at)}: ${last.text}`}
        </Notice>
      )}
    </>
  )
}

function Orders(): ReactNode {
  const orders = useQuery('orders', {}).data ?? []
  const steps = useQuery('orders steps', {}).data ?? []
  const give = (
    <Button icon={Plus} onClick={() => giveOrder()}>
      Give an order
    </Button>
  )
  return (
    <>
      <p className="muted">
        A standing order is your approval, given beforehand, of the reliefs that usage limits raise. Each can be undone
        as usual.
      </p>
      <Section title="Orders" hint={orders.length === 0 && 'None'} actions={give}>
        {orders.length > 0 && (
          <Rows>
            {orders.map((order) => (
              <Row key={order.id} icon={Moon} title={order.text} detail={until(order)}>
                <RemoveButton order={order} />
              </Row>
            ))}
          </Rows>
        )}
      </Section>
      {steps.length > 0 && (
        <Section title="What happened" hint="Oldest first">
          <Rows>
            {steps.map((step) => (
              <Row
                key={step.id}
                icon={icons[step.event]}
                tone={isTrouble(step) ? 'warn' : 'neutral'}
                title={step.title ?? step.instance}
                detail={step.text}
              >
                {clock(step.at)}
                <Button variant="link" onClick={() => navigate({ screen: 'reliefs', id: step.relief })}>
                  Relief
                </Button>
              </Row>
            ))}
          </Rows>
        </Section>
      )}
    </>
  )
}

export const feature: Feature = {
  Banner: OrdersBanner,
  settingsSections: [{ id: 'orders', title: 'Standing orders', icon: Moon, order: 17, Component: Orders }],
  commands: [{ label: 'Give a standing order', icon: Moon, run: () => giveOrder() }],
}
