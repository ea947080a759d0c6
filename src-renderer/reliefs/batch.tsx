import { CircleAlert, CircleCheck, CircleDashed } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'
import type { Approved } from '../../src-main/relief/approve.ts'
import type { Refused } from '../../src-main/relief/batch.ts'
import type { Continued } from '../../src-main/relief/resets.ts'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import { ActionButton, Button, CopyButton, formatCount, navigate, Row, Rows } from '../kit/index.ts'
import { terminalAction } from '../team/terminal.tsx'
import { noteLaunch, stepOf } from './outcome.tsx'
import { Sheet } from './sheet.tsx'

type Result = Approved | Continued | Refused

interface Batch {
  verb: string
  results: Result[]
}

export const batchId = 'batch'

/** The outcome of the last action on several reliefs. */
export const useBatch = create<Batch | null>(() => null)

export function showBatch(verb: string, results: Result[]): void {
  for (const result of results) if ('successor' in result) noteLaunch(result.id, result)
  useBatch.setState({ verb, results }, true)
  navigate({ screen: 'reliefs', id: batchId }, { replace: true })
}

function nextStep(result: Approved | Continued, relief: ReliefSummary | undefined): { text: string; done?: boolean } {
  const { opened, line, reason, paste } = result
  if ('successor' in result && relief) {
    if (relief.state !== 'approved' && relief.state !== 'requested') return { text: 'It was undone since.', done: true }
    const { title, done } = stepOf(relief, result)
    if (done) return { text: title, done }
  }
  const start = opened ? 'A terminal opened for it.' : line && `${reason ?? ''} Run its line in a terminal.`
  return { text: [start, paste].filter(Boolean).join(' ') || 'It gets the packet with your next prompt to it.' }
}

function ResultRow({ result, relief }: { result: Result; relief: ReliefSummary | undefined }): ReactNode {
  const open = (
    <Button variant="link" onClick={() => navigate({ screen: 'reliefs', id: result.id })}>
      Open
    </Button>
  )
  if ('refused' in result) {
    const title = `Refused: ${relief?.title ?? result.predecessor ?? result.id}`
    return (
      <Row icon={CircleAlert} tone="warn" title={title} detail={result.refused.plain}>
        {open}
      </Row>
    )
  }
  const name = relief?.title ?? ('successor' in result ? result.successor : result.instance)
  const { text, done } = nextStep(result, relief)
  return (
    <Row icon={done ? CircleCheck : CircleDashed} tone={done ? 'good' : 'neutral'} title={name} detail={text}>
      {!done && result.line && <CopyButton text={result.line} label={`Copy the launch line of ${name}`} />}
      {!done && !result.line && relief?.successorSession && (
        <ActionButton action={terminalAction(relief.successorSession)} />
      )}
      {'successor' in result && open}
    </Row>
  )
}

export function BatchOutcome({
  batch: { verb, results },
  reliefs,
}: {
  batch: Batch
  reliefs: ReliefSummary[]
}): ReactNode {
  const refused = results.filter((result) => 'refused' in result).length
  return (
    <Sheet
      place={formatCount(results.length, 'session')}
      label="Outcome"
      title={`${verb} ${results.length - refused}${refused > 0 ? `, and ${refused} refused` : ''}`}
      icon={refused > 0 ? CircleAlert : CircleCheck}
      why={refused > 0 ? 'Nothing moved where it was refused.' : 'Each row says what is left for you to do.'}
    >
      <Rows>
        {results.map((result) => (
          <ResultRow key={result.id} result={result} relief={reliefs.find(({ id }) => id === result.id)} />
        ))}
      </Rows>
    </Sheet>
  )
}
