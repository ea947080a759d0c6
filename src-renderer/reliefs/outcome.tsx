import { CircleCheck, CircleDashed, Fence, Play, TriangleAlert, Undo2 } from 'lucide-react'
import { type ReactNode, useEffect } from 'react'
import { create } from 'zustand'
import type { Launched } from '../../src-main/relief/launch.ts'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import type { Warning } from '../../src-main/relief/warning.ts'
import {
  type Action,
  ActionButton,
  Button,
  CopyLine,
  call,
  confirm,
  forgetPlace,
  Loaded,
  Menu,
  Notice,
  navigate,
  Row,
  Rows,
  showFailure,
  Time,
  useOffer,
  useQuery,
} from '../kit/index.ts'
import { headOf, placesOf, titleOf } from './causes.ts'
import { setChoice } from './choices.ts'
import { Details } from './details.tsx'
import { handOver } from './hand-over.ts'
import { SetUpButton, Sheet } from './sheet.tsx'

/** How each launch from this window went, by relief. */
const useLaunches = create<Record<string, Launched>>(() => ({}))

const useUndoWarnings = create<Record<string, Warning[]>>(() => ({}))

export function noteLaunch(relief: string, launched: Launched & { warnings?: Warning[] }): void {
  useLaunches.setState({ [relief]: launched })
  setChoice(relief)
  // The review showed the other warnings. This one arises only as the relief is approved.
  for (const { code, message } of launched.warnings ?? []) if (code === 'no-checkpoint') showFailure(message)
}

export async function undoRelief(relief: ReliefSummary): Promise<void> {
  const { id } = relief
  const description = `“${titleOf(relief)}” goes back to the old session, with what moved. No file is touched. If the successor has done real work, hand it back instead: that brings its conversation too.`
  if (!(await confirm({ title: 'Undo this handover?', description, label: 'Undo', danger: true }))) return
  const { warnings } = await call('relief undo', { id })
  // The summary says the same as `unfenced`, for as long as it holds.
  useUndoWarnings.setState({ [id]: warnings.filter(({ code }) => code !== 'unfenced') })
  navigate({ screen: 'reliefs', id })
}

const closed: Partial<Record<ReliefSummary['state'], string>> = {
  rejected: 'You rejected this request. Nothing moved.',
  withdrawn: 'This request was withdrawn, since its cause passed. Nothing moved.',
  undone: 'You undid this relief. What had moved went back, and no file was touched.',
}

/** A relief that was decided: how far the successor has come, and the way back. */
export function ReliefOutcome({ relief, next }: { relief: ReliefSummary; next: string | undefined }): ReactNode {
  const { id, state, predecessor, successorState, plainWhy, plainWarning } = relief
  const query = useQuery('relief show', { id })
  const approved = state === 'approved'
  const warnings = useUndoWarnings((all) => all[id])
  // Coming back to the inbox should show what waits, not what was dealt with.
  useEffect(() => () => forgetPlace('reliefs'), [])

  const undo: Action | false = relief.canUndo && { label: 'Undo', icon: Undo2, run: () => undoRelief(relief) }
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
  const buttons = [undo, handBack, again, onward].filter((action) => !!action)
  useOffer(titleOf(relief), [...buttons, launch, ...placesOf(relief)])

  const actions = (
    <>
      <Menu label="More actions" actions={placesOf(relief)} />
      {buttons.map((action) => (
        <ActionButton key={action.label} action={action} />
      ))}
    </>
  )
  return (
    <Sheet {...headOf(relief)} label="Relief" why={plainWhy} actions={actions}>
      <div className="stack close">
        {approved ? <Progress relief={relief} launch={launch} /> : <Notice>{closed[state]}</Notice>}
        {warnings?.map(({ message }) => (
          <Notice key={message} tone="warn">
            {message}
          </Notice>
        ))}
        {plainWarning && (
          <Notice tone="warn" actions={<SetUpButton />}>
            {plainWarning}
          </Notice>
        )}
      </div>
      <div className="folds">
        <Loaded query={query}>{(view) => <Details view={view} />}</Loaded>
      </div>
    </Sheet>
  )
}

interface Step {
  title: string
  /** What the person must do, if anything. */
  detail?: string | null
  done?: boolean
}

/** How far the successor has come. */
export function stepOf(relief: ReliefSummary, launched: Launched | undefined): Step {
  const { route, stalled, begun, line, successorState, successorAgent } = relief
  if (successorState === 'replaced') return { title: 'It has passed the work on.', done: true }
  if (begun && !(launched && successorState === 'gone'))
    return { title: route === 'running' ? 'It has the packet.' : 'It has started.', done: true }
  if (route === 'clear') {
    return stalled
      ? { title: 'No /clear came in time.', detail: 'Wait again, or undo to give the work back.' }
      : { title: 'Type /clear in the old session’s terminal.', detail: 'The fresh session there gets the packet.' }
  }
  if (!line)
    return { title: relief.paste ? 'It waits for the packet.' : 'It gets the packet with your next prompt to it.' }
  if (stalled) return { title: 'It has not started.', detail: 'Launch it again, run its line yourself, or undo.' }
  const unwatched = successorAgent === 'command' ? ' Baton cannot tell whether it runs.' : ''
  return launched?.opened
    ? { title: `A terminal opened for it.${unwatched}`, detail: 'If you do not see it, run its line in a terminal.' }
    : { title: `Run its line in a terminal.${unwatched}`, detail: launched?.reason }
}

function Progress({ relief, launch }: { relief: ReliefSummary; launch: Action | false }): ReactNode {
  const { id, successor, successorLabel, decidedAt, stalled, fenced, paste } = relief
  const launched = useLaunches((launches) => launches[id])
  const line = launched?.line ?? relief.line
  const { done, ...step } = stepOf(relief, launched)
  return (
    <>
      <Rows>
        <Row icon={CircleCheck} tone="good" title={`Handed over to ${successorLabel ?? 'another device'}.`}>
          {decidedAt && <Time at={decidedAt} />}
        </Row>
        {successor && (
          <Row
            icon={done ? CircleCheck : stalled ? TriangleAlert : CircleDashed}
            tone={done ? 'good' : stalled ? 'warn' : 'accent'}
            {...step}
          >
            {launch && <ActionButton action={launch} variant={stalled ? 'primary' : undefined} />}
          </Row>
        )}
        {!done && line && <CopyLine label="Launch line" text={line} />}
        {fenced && (
          <Row icon={Fence} title="The old session can no longer edit here." detail="It can still read and answer.">
            <Button onClick={() => call('relief let-go', { id })}>Let it edit</Button>
          </Row>
        )}
      </Rows>
      {paste && <Notice tone="accent">{paste}</Notice>}
    </>
  )
}
