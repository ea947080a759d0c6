import { CircleAlert, CircleCheck, CircleDashed } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'
import type { Approved } from '../../src-main/relief/approve.ts'
import type { Refused } from '../../src-main/relief/batch.ts'
import type { Continued } from '../../src-main/relief/resets.ts'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import { ActionButton, Button, CopyButton, formatCount, navigate, Row, Rows } from '../kit/index.ts'
import { terminalAction } from '../team/terminal.tsx'
import { titleOf } from './causes.ts'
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

function nextStep(result: Result, relief: ReliefSummary | undefined): { text: string; done?: boolean } {
  if ('refused' in result) return { text: result.refused.plain }
  const { opened, line, reason, paste } = result
  if ('successor' in result && relief?.state === 'undone') return { text: 'It was undone since.', done: true }
  const step = 'successor' in result && relief ? stepOf(relief, result) : undefined
  if (step?.done) return { text: step.title, done: true }
  const start = opened ? 'A terminal opened for it.' : line && `${reason ?? ''} Run its line in a terminal.`
  return { text: [start, paste].filter(Boolean).join(' ') || 'It gets the packet with your next prompt to it.' }
}

function ResultRow({ result, relief }: { result: Result; relief: ReliefSummary | undefined }): ReactNode {
  const name = relief ? titleOf(relief) : result.id
  const { text, done } = nextStep(result, relief)
  const due = !done && 'line' in result
  const look = due
    ? { icon: CircleDashed }
    : ({ icon: done ? CircleCheck : CircleAlert, tone: done ? 'good' : 'warn' } as const)
  return (
    <Row {...look} title={'refused' in result ? `Refused: ${name}` : name} detail={text}>
      {due && result.line && <CopyButton text={result.line} label={`Copy the launch line of ${name}`} />}
      {due && !result.line && relief?.successorSession && (
        <ActionButton action={terminalAction(relief.successorSession)} />
      )}
      <Button variant="link" onClick={() => navigate({ screen: 'reliefs', id: result.id })}>
        Open
      </Button>
    </Row>
  )
}

export function BatchOutcome({ verb, results, reliefs }: Batch & { reliefs: ReliefSummary[] }): ReactNode {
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
