import { AlarmClock, AlarmClockOff, Check, Timer, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Choice } from '../../src-main/relief/reliefs.ts'
import type { ReliefSummary } from '../../src-main/relief/summary.ts'
import {
  type Action,
  ActionButton,
  Button,
  call,
  clock,
  confirm,
  Failure,
  Loading,
  Menu,
  Notice,
  Page,
  Pane,
  toast,
  useLatest,
  useOffer,
  useQuery,
} from '../kit/index.ts'
import { useApproval } from './approval.ts'
import { isSnoozed } from './causes.ts'
import { noteLaunch } from './outcome.tsx'
import { Contents, Pass } from './parts.tsx'
import { describeSuccessor, SuccessorPicker } from './successor.tsx'

/** A request on one screen, with all that the person needs to decide. */
export function Review({ relief }: { relief: ReliefSummary }): ReactNode {
  const { id, title, predecessor, whenIdle } = relief
  const [choice, setChoice] = useState<Choice>({})
  const query = useQuery('relief show', { id, ...choice, remember: false })
  const view = useLatest(query.data)
  const review = view?.review
  const resumable = useLatest(review?.successor.route === 'resume' || undefined) ?? false
  const { changed, approving } = useApproval(id, choice, query.error ? undefined : query.data?.review?.shown)

  const approve: Action = {
    label: 'Approve',
    icon: Check,
    shortcut: 'Mod+Enter',
    ...approving(async (shown) => noteLaunch(id, await call('relief approve', { id, ...choice, shown }))),
  }
  const approveLater: Action | undefined =
    review?.working && !whenIdle
      ? {
          label: 'Approve when idle',
          ...approving((shown) => call('relief approve-when-idle', { id, ...choice, shown })),
        }
      : undefined
  const [reject, ...others] = [...rejections(relief), ...snoozes(relief)] as [Action, ...Action[]]
  useOffer(`Relief of ${predecessor}`, [approve, approveLater, reject, ...others])

  return (
    <Pane
      title={title ?? predecessor}
      actions={
        <>
          <Menu label="More actions" actions={others} />
          <ActionButton action={{ ...reject, icon: undefined }} />
          {approveLater && <ActionButton action={approveLater} />}
          <ActionButton variant="primary" action={approve} />
        </>
      }
    >
      {changed && (
        <div className="failure" role="alert">
          <Notice tone="warn">{changed}</Notice>
        </div>
      )}
      {query.error && <Failure error={query.error} retry={query.reload} />}
      <Page label="Review">
        <div className="stack close">
          <Pass
            relief={relief}
            successor={review ? { id: review.successor.id, detail: describeSuccessor(review.successor) } : undefined}
          />
          <Postponed relief={relief} />
          {review?.warnings.map(({ message }) => (
            <Notice key={message} tone="warn">
              {message}
            </Notice>
          ))}
        </div>
        {review && <SuccessorPicker review={review} resumable={resumable} choice={choice} onChange={setChoice} />}
        {view ? <Contents view={view} /> : !query.error && <Loading />}
      </Page>
    </Pane>
  )
}

function Postponed({ relief }: { relief: ReliefSummary }): ReactNode {
  const { id, whenIdle, snoozedUntil, predecessor } = relief
  if (whenIdle) {
    const cancel = <Button onClick={() => call('relief approve-when-idle', { id, cancel: true })}>Cancel</Button>
    return (
      <Notice tone="accent" icon={Timer} actions={cancel}>
        Approved for when {predecessor} ends its turn. If what you were shown changes, Baton asks again.
      </Notice>
    )
  }
  return isSnoozed(relief) && <Notice icon={AlarmClock}>Snoozed until {clock(snoozedUntil ?? 0)}.</Notice>
}

function rejections({ id, predecessor, cause }: ReliefSummary): Action[] {
  async function reject(): Promise<void> {
    const description = 'The claims, notes and messages that came with it are not taken over. The session stays.'
    if (cause === 'arrival' && !(await confirm({ title: 'Reject what arrived?', description, label: 'Reject' }))) return
    await call('relief reject', { id })
  }
  async function release(): Promise<void> {
    const { released } = await call('relief reject', { id, release: true })
    async function undo(): Promise<void> {
      for (const target of released) await call('claim', { target, as: predecessor })
    }
    toast(`Released ${released.join(', ') || 'nothing'}`, released.length > 0 ? { undo } : {})
  }
  return [
    { label: 'Reject', icon: X, run: reject },
    ...(cause === 'arrival' ? [] : [{ label: 'Reject and release its claims', icon: X, run: release }]),
  ]
}

function snoozes(relief: ReliefSummary): Action[] {
  const { id, resetsAt } = relief
  const wake = (): unknown => call('relief snooze', { id, minutes: 0 })
  const snooze = (label: string, minutes: number, shortcut?: string): Action => ({
    label: `Snooze ${label}`,
    icon: AlarmClock,
    shortcut,
    run: () => call('relief snooze', { id, minutes }).then(() => toast(`Snoozed ${label}`, { undo: wake })),
  })
  if (isSnoozed(relief)) return [{ label: 'End the snooze', icon: AlarmClockOff, run: wake }]
  const untilReset = Math.ceil(((resetsAt ?? 0) - Date.now()) / 60_000)
  return [
    ...(untilReset > 0 ? [snooze('until the limit resets', untilReset)] : []),
    snooze('for an hour', 60, 'S'),
    snooze('for a day', 24 * 60),
  ]
}
