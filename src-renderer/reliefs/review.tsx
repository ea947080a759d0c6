import { AlarmClock, AlarmClockOff, Check, Timer, X } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import type { Shown, SuccessorChoice } from '../../src-main/team/relief-types.ts'
import { Unsaved } from '../handoff/sections.tsx'
import { useHostActions } from '../hosts/pass.tsx'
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
  toast,
  useLatest,
  useOffer,
} from '../kit/index.ts'
import { NextTime } from '../orders/give.tsx'
import { useApproval } from './approval.ts'
import { causeSentence, headOf, placesOf, titleOf } from './causes.ts'
import { setChoice, useChoice, useOwnChoice } from './choices.ts'
import { Details } from './details.tsx'
import { ContinueAtOnce, Options, pickFolder } from './options.tsx'
import { noteLaunch, undoRelief } from './outcome.tsx'
import { Decide, Sheet, Warnings } from './sheet.tsx'
import { handoverText, SuccessorPicker } from './successor.tsx'

interface Props {
  relief: ReliefSummary
  /** Selects the next request that waits. False if there is none. */
  moveOn(): boolean
}

/** A request: the work, why it stopped, who takes over, and what Approve does. The rest is folded. */
export function ReviewScreen({ relief, moveOn }: Props): ReactNode {
  const { id, whenIdle, cause } = relief
  const choice = useChoice(id, id)
  const hasChosen = useOwnChoice(id) !== undefined
  const { query, changed, approve } = useApproval(id, choice)
  const view = useLatest(query.data)
  const hosts = useHostActions(relief.predecessor)
  const { review, moves } = view ?? {}
  const fields = review && choice && { review, choice, onChange: (next: SuccessorChoice) => setChoice(id, next) }

  async function send(chosen: SuccessorChoice, shown: Shown): Promise<void> {
    const approved = await call('relief approve', { id, ...chosen, shown })
    noteLaunch(id, approved)
    // Where the person has a line to run or something to type, the outcome must stay in view.
    const isDone = !approved.paste && (approved.opened || (approved.route === 'running' && !approved.line))
    if (isDone && moveOn()) toast(`Handed over “${titleOf(relief)}”`, { undo: () => undoRelief(relief) })
  }
  const disabled = query.error?.message ?? (!review && 'The review is still loading.')
  const now: Action = { label: 'Approve', icon: Check, shortcut: 'Mod+Enter', disabled, run: () => approve(send) }
  const later: Action | undefined =
    review?.working && !whenIdle
      ? {
          label: 'Approve when idle',
          disabled,
          run: () => approve((chosen, shown) => call('relief approve-when-idle', { id, ...chosen, shown })),
        }
      : undefined
  const [reject, ...others] = [
    ...rejections(relief, moveOn, Boolean(moves?.claims.length)),
    ...snoozes(relief, moveOn),
    ...placesOf(relief),
  ] as [Action, ...Action[]]
  useOffer(titleOf(relief), [now, later, reject, ...others])

  const why = [causeSentence(relief), cause !== 'usage-limit' && review?.stop.plain].filter(Boolean).join(' ')
  const actions = (
    <>
      <Menu label="More actions" actions={others} />
      <ActionButton action={{ ...reject, icon: undefined }} />
    </>
  )
  const decision = (
    <>
      {changed && (
        <div role="alert">
          <Notice tone="warn">{changed}</Notice>
        </div>
      )}
      {query.error && <Failure error={query.error} retry={query.reload} />}
      {query.error && hasChosen && <Button onClick={() => setChoice(id)}>Start from Baton’s suggestion</Button>}
      <Postponed relief={relief} />
      {fields && (
        <Warnings
          warnings={review.warnings}
          pickFolder={review.successor.route === 'new' ? () => pickFolder(fields) : undefined}
        />
      )}
      {review && <Unsaved handoff={review.handoff} />}
      <Decide action={now} says={review && moves && <>Approve hands this work to {handoverText(review, moves)}</>}>
        {fields && review.successor.route !== 'resume' && <ContinueAtOnce {...fields} />}
        {later && <ActionButton action={later} />}
      </Decide>
    </>
  )
  return (
    <Sheet {...headOf(relief)} why={why} actions={actions} decision={decision}>
      {!view && !query.error && <Loading />}
      {view && fields && (
        <>
          <SuccessorPicker from={relief.profile} elsewhere={hosts} {...fields} />
          <div className="folds">
            <Options {...fields} />
            <Details view={view} choosing={fields} />
          </div>
          {cause === 'usage-limit' && <NextTime review={review} />}
        </>
      )}
    </Sheet>
  )
}

function Postponed({ relief: { id, whenIdle, snoozedUntil, refusal } }: { relief: ReliefSummary }): ReactNode {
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
        Approved for when its turn ends. If what you were shown changes, Baton asks again.
      </Notice>
    )
  }
  return snoozedUntil && <Notice icon={AlarmClock}>Snoozed until {clock(snoozedUntil)}.</Notice>
}

function rejections(relief: ReliefSummary, moveOn: () => boolean, hasClaims: boolean): Action[] {
  const { id, cause } = relief
  async function reject(release = false): Promise<void> {
    const description = 'The claims, notes and messages that came with it are not taken over. The session stays.'
    if (cause === 'arrival' && !(await confirm({ title: 'Reject what arrived?', description, label: 'Reject' }))) return
    const { released, change } = await call('relief reject', { id, release })
    moveOn()
    toast(`Rejected “${titleOf(relief)}”${release ? `, and released ${released.join(', ') || 'nothing'}` : ''}`, {
      undo: () => call('undo-change', { change }).then(() => navigate({ screen: 'reliefs', id })),
    })
  }
  const release = { label: 'Reject and release its claims', icon: X, run: () => reject(true) }
  return [{ label: 'Reject', icon: X, run: () => reject() }, ...(hasClaims && cause !== 'arrival' ? [release] : [])]
}

function snoozes({ id, resetsAt, snoozedUntil }: ReliefSummary, moveOn: () => boolean): Action[] {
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
  if (snoozedUntil) return [{ label: 'End the snooze', icon: AlarmClockOff, run: wake }]
  const untilReset = Math.ceil(((resetsAt ?? 0) - Date.now()) / 60_000)
  return [
    ...(untilReset > 0 ? [snooze('until the limit resets', untilReset)] : []),
    snooze('for an hour', 60, 'S'),
    snooze('for a day', 24 * 60),
  ]
}
