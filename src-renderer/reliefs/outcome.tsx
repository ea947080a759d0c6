import { CircleCheck, CircleDashed, Fence, type LucideIcon, Play, Undo2 } from 'lucide-react'
import { type ReactNode, useEffect } from 'react'
import { create } from 'zustand'
import type { Launched } from '../../src-main/relief/launch.ts'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import type { Warning } from '../../src-main/relief/warning.ts'
import {
  type Action,
  ActionButton,
  Badge,
  Button,
  CopyLine,
  call,
  forgetPlace,
  formatCount,
  Loaded,
  Notice,
  navigate,
  Page,
  Pane,
  Row,
  Rows,
  Section,
  showFailure,
  Time,
  type Tone,
  toast,
  useOffer,
  useQuery,
} from '../kit/index.ts'
import { handOver } from './hand-over.ts'
import { Pass, ReviewSections, SetUpButton } from './parts.tsx'

/** How each launch from this window went, by relief. */
const useLaunches = create<Record<string, Launched>>(() => ({}))

const useUndoWarnings = create<Record<string, Warning[]>>(() => ({}))

export function noteLaunch(relief: string, launched: Launched & { warnings?: Warning[] }): void {
  useLaunches.setState({ [relief]: launched })
  // The review showed the other warnings. This one arises only as the relief is approved.
  for (const { code, message } of launched.warnings ?? []) if (code === 'no-checkpoint') showFailure(message)
}

export async function undoRelief(id: string): Promise<void> {
  const { predecessor, claims, warnings } = await call('relief undo', { id })
  toast(`${predecessor} has the work again${claims.length > 0 ? `, with ${formatCount(claims.length, 'claim')}` : ''}`)
  useUndoWarnings.setState({ [id]: warnings.filter(({ code }) => code === 'untold') })
  if (warnings.length > 0) navigate({ screen: 'reliefs', id })
}

export function outcomeOf({ state, stalled, successorState }: ReliefSummary): { label: string; tone: Tone } {
  if (state !== 'approved') return { label: state.replace(/^./, (first) => first.toUpperCase()), tone: 'neutral' }
  if (stalled) return { label: 'Not started', tone: 'warn' }
  return successorState === 'starting' ? { label: 'Starting', tone: 'accent' } : { label: 'Approved', tone: 'good' }
}

const closed: Partial<Record<ReliefSummary['state'], string>> = {
  rejected: 'You rejected this request. Nothing moved.',
  withdrawn: 'This request was withdrawn, since its cause passed. Nothing moved.',
  undone: 'You undid this relief. What had moved went back, and no file was touched.',
}

/** A relief that was decided: how far the successor has come, and the way back. */
export function ReliefOutcome({ relief, next }: { relief: ReliefSummary; next: string | undefined }): ReactNode {
  const { id, state, title, predecessor, successor, successorLabel, successorState, canUndo } = relief
  const query = useQuery('relief show', { id })
  const { label, tone } = outcomeOf(relief)
  const approved = state === 'approved'
  const warnings = useUndoWarnings((all) => all[id])
  // Coming back to the inbox should show what waits, not what was dealt with.
  useEffect(() => () => forgetPlace('reliefs'), [])

  const undo: Action | false = canUndo && {
    label: 'Undo',
    icon: Undo2,
    run: () => undoRelief(id),
  }
  const launch: Action | false = approved &&
    (successorState === 'starting' || successorState === 'gone') && {
      label: relief.route === 'clear' && successorState === 'starting' ? 'Wait again' : 'Launch again',
      icon: Play,
      run: async () => noteLaunch(id, await call('relief launch', { id })),
    }
  const again: Action | false = !approved && { ...handOver(predecessor), label: 'Request again' }
  const handBack: Action | false = relief.canHandBack &&
    successorState !== 'starting' && {
      label: 'Hand back',
      run: () => navigate({ screen: 'reliefs', id, tab: 'hand-back' }),
    }
  const onward: Action | false = next !== undefined && {
    label: 'Next request',
    shortcut: 'N',
    run: () => navigate({ screen: 'reliefs', id: next }),
  }
  const actions = [undo, handBack, launch, again, onward].filter((action) => !!action)
  useOffer(`Relief of ${predecessor}`, actions)

  return (
    <Pane
      title={
        <span className="inline">
          <span className="truncate">{title ?? predecessor}</span>
          <Badge tone={tone}>{label}</Badge>
        </span>
      }
      actions={actions.map((action) => (
        <ActionButton
          key={action.label}
          action={action}
          variant={action === launch && relief.stalled ? 'primary' : undefined}
        />
      ))}
    >
      <Page label="Relief">
        <div className="stack close">
          <Pass
            relief={relief}
            successor={successor && successorLabel ? { id: successor, detail: successorLabel } : undefined}
          />
          {closed[state] && <Notice>{closed[state]}</Notice>}
          {approved && <NextStep relief={relief} />}
          {warnings?.map(({ message }) => (
            <Notice key={message} tone="warn">
              {message}
            </Notice>
          ))}
          {relief.warning && (
            <Notice tone="warn" actions={<SetUpButton />}>
              {relief.warning}
            </Notice>
          )}
        </div>
        {approved && <Progress relief={relief} />}
        <Loaded query={query}>{(view) => view.moves && <ReviewSections view={view} />}</Loaded>
      </Page>
    </Pane>
  )
}

function NextStep({ relief }: { relief: ReliefSummary }): ReactNode {
  const { id, route, stalled, predecessor, successor, successorState } = relief
  const launched = useLaunches((launches) => launches[id])
  const line = launched?.line ?? relief.line
  const starting = successorState === 'starting'
  if (stalled && route === 'clear') {
    return (
      <Notice tone="warn" title="No /clear came in time">
        Wait again, or undo to give the work back.
      </Notice>
    )
  }
  if (starting && route === 'clear') {
    return (
      <Notice tone="accent" title={`Type /clear in the terminal of ${predecessor}`}>
        The fresh session there becomes {successor}, and gets the packet.
      </Notice>
    )
  }
  const paste = relief.paste && <Notice tone="accent">{relief.paste}</Notice>
  if (successorState === 'replaced' || (relief.begun && !(launched && successorState === 'gone'))) return null
  if (!line) {
    const byHook = route === 'running' && `${successor} gets the packet with your next prompt to it.`
    return paste || (byHook && <Notice tone="accent">{byHook}</Notice>)
  }
  return (
    <>
      {stalled ? (
        <Notice tone="warn" title={`${successor} has not started`}>
          It holds the claims meanwhile. Launch it again, run this line yourself, or undo.
        </Notice>
      ) : (
        <Notice
          tone="accent"
          title={launched?.opened ? `A terminal opened for ${successor}` : `Start ${successor} with this line`}
        >
          {launched?.opened ? 'If you do not see it, run this line in a terminal of your own.' : launched?.reason}
        </Notice>
      )}
      <CopyLine label="Launch line" text={line} />
      {paste}
    </>
  )
}

const step = (done: boolean): { icon: LucideIcon; tone: Tone } =>
  done ? { icon: CircleCheck, tone: 'good' } : { icon: CircleDashed, tone: 'neutral' }

function Progress({ relief }: { relief: ReliefSummary }): ReactNode {
  const { id, route, predecessor, successor, successorState, decidedAt, begun, fenced } = relief
  const started = successorState !== 'starting'
  return (
    <Section title="Progress">
      <Rows>
        <Row
          {...step(true)}
          title={
            successor
              ? `Approved: ${successor} ${successorState === 'replaced' ? 'took the work, and has passed it on' : 'holds the work'}`
              : 'Approved on the other device'
          }
        >
          {decidedAt && <Time at={decidedAt} />}
        </Row>
        {relief.successorAgent === 'command' && (
          <Row {...step(false)} title={`Baton cannot tell whether ${successor} runs`} />
        )}
        {(route === 'new' || route === 'clear') && relief.successorAgent !== 'command' && (
          <Row {...step(started)} title={started ? `${successor} has started` : `Waiting for ${successor} to start`} />
        )}
        {route === 'running' && (
          <Row
            {...step(begun)}
            title={begun ? `${successor} has the packet` : `Waiting for ${successor} to take the packet`}
          />
        )}
        {fenced && (
          <Row
            icon={Fence}
            title={`${predecessor} is fenced`}
            detail="Its edits in this worktree are refused. It can still read and answer."
          >
            <Button onClick={() => call('relief let-go', { id })}>Let go</Button>
          </Row>
        )}
      </Rows>
    </Section>
  )
}
