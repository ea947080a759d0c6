import { AlarmClock, AlarmClockOff, Check, Timer, X } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import type { Shown, SuccessorChoice } from '../../src-main/team/relief-types.ts'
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
  navigate,
  Page,
  Pane,
  toast,
  useLatest,
  useOffer,
  useQuery,
} from '../kit/index.ts'
import { NextTime } from '../orders/give.tsx'
import { useApproval } from './approval.ts'
import { isSnoozed } from './causes.ts'
import { setChoice, useChoice } from './choices.ts'
import { noteLaunch, undoRelief } from './outcome.tsx'
import { WhereItStopped } from './packet.tsx'
import { Pass, ReviewSections, useFocusOnOpen, Warnings } from './parts.tsx'
import { SuccessorPicker, successorLabel } from './successor.tsx'

interface Props {
  relief: ReliefSummary
  /** Selects the next request that waits. False if there is none. */
  moveOn(): boolean
}

/** A request on one screen, with all that the person needs to decide. */
export function ReviewScreen({ relief, moveOn }: Props): ReactNode {
  const { id, title, predecessor, whenIdle } = relief
  const choice = useChoice(id, id)
  const query = useQuery('relief show', choice ? { id, ...choice, remember: false } : null)
  const view = useLatest(query.data)
  const review = view?.review
  const resumable = useLatest(review?.successor.route === 'resume' || undefined) ?? false
  const approval = useApproval(id, choice, query.error ? undefined : query.data?.review?.shown)
  const { changed } = approval
  const disabled = query.error?.message ?? (!review && 'Still loading.')
  useFocusOnOpen()

  async function approveNow(chosen: SuccessorChoice, shown: Shown): Promise<void> {
    const approved = await call('relief approve', { id, ...chosen, shown })
    noteLaunch(id, approved)
    // Where the person has a line to run or something to type, the outcome must stay in view.
    const isDone = !approved.paste && (approved.opened || (approved.route === 'running' && !approved.line))
    if (isDone && moveOn()) {
      toast(`${approved.successor} has the work of ${predecessor}`, { undo: () => undoRelief(id) })
    }
  }
  const approve: Action = {
    label: 'Approve',
    icon: Check,
    shortcut: 'Mod+Enter',
    disabled,
    run: () => approval.approve(approveNow),
  }
  const approveLater: Action | undefined =
    review?.working && !whenIdle
      ? {
          label: 'Approve when idle',
          disabled,
          run: () => approval.approve((chosen, shown) => call('relief approve-when-idle', { id, ...chosen, shown })),
        }
      : undefined
  const [reject, ...others] = [...rejections(relief, moveOn), ...snoozes(relief, moveOn)] as [Action, ...Action[]]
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
            successor={review ? { id: review.successor.id, detail: successorLabel(review) } : undefined}
          />
          <Postponed relief={relief} />
          {review && <Warnings review={review} />}
        </div>
        {review && <WhereItStopped stop={review.stop} />}
        {review && choice && (
          <SuccessorPicker
            review={review}
            resumable={resumable}
            choice={choice}
            onChange={(next) => setChoice(id, { leaveOut: choice.leaveOut, ...next })}
          />
        )}
        {review && relief.cause === 'usage-limit' && <NextTime review={review} />}
        {view ? <ReviewSections view={view} /> : !query.error && <Loading />}
      </Page>
    </Pane>
  )
}

function Postponed({ relief }: { relief: ReliefSummary }): ReactNode {
  const { id, whenIdle, snoozedUntil, predecessor, refusal } = relief
  if (refusal) {
    return (
      <Notice tone="warn" title="Your approval for the end of its turn was not carried out">
        {refusal}
      </Notice>
    )
  }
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

function rejections({ id, predecessor, cause }: ReliefSummary, moveOn: () => boolean): Action[] {
  async function reject(release = false): Promise<void> {
    const description = 'The claims, notes and messages that came with it are not taken over. The session stays.'
    if (cause === 'arrival' && !(await confirm({ title: 'Reject what arrived?', description, label: 'Reject' }))) return
    const { released, change } = await call('relief reject', { id, release })
    moveOn()
    toast(
      `Rejected the relief of ${predecessor}${release ? `, and released ${released.join(', ') || 'nothing'}` : ''}`,
      {
        undo: () => call('undo-change', { change }).then(() => navigate({ screen: 'reliefs', id })),
      },
    )
  }
  return [
    { label: 'Reject', icon: X, run: () => reject() },
    ...(cause === 'arrival' ? [] : [{ label: 'Reject and release its claims', icon: X, run: () => reject(true) }]),
  ]
}

function snoozes(relief: ReliefSummary, moveOn: () => boolean): Action[] {
  const { id, resetsAt } = relief
  const wake = (): unknown => call('relief snooze', { id, minutes: 0 })
  const snooze = (label: string, minutes: number, shortcut?: string): Action => ({
    label: `Snooze ${label}`,
    icon: AlarmClock,
    shortcut,
    async run() {
      await call('relief snooze', { id, minutes })
      moveOn()
      toast(`Snoozed ${label}`, { undo: wake })
    },
  })
  if (isSnoozed(relief)) return [{ label: 'End the snooze', icon: AlarmClockOff, run: wake }]
  const untilReset = Math.ceil(((resetsAt ?? 0) - Date.now()) / 60_000)
  return [
    ...(untilReset > 0 ? [snooze('until the limit resets', untilReset)] : []),
    snooze('for an hour', 60, 'S'),
    snooze('for a day', 24 * 60),
  ]
}
