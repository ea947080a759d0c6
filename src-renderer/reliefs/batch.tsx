import { CircleAlert, CircleCheck, CircleDashed } from 'lucide-react'
import type { ReactNode } from 'react'
import { create } from 'zustand'
import type { Approved } from '../../src-main/relief/approve.ts'
import type { Refused } from '../../src-main/relief/batch.ts'
import type { Continued } from '../../src-main/relief/resets.ts'
import type { ReliefSummary } from '../../src-main/relief/review-summary.ts'
import { ActionButton, Button, CopyButton, navigate, Page, Pane, Row, Rows } from '../kit/index.ts'
import { terminalAction } from '../team/terminal.tsx'
import { noteLaunch } from './outcome.tsx'
import { useFocusOnOpen } from './parts.tsx'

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

function nextStep(result: Approved | Continued, relief: ReliefSummary | undefined): { text: string; done: boolean } {
  const { opened, line, reason, paste } = result
  if ('successor' in result && relief?.state !== 'approved' && relief)
    return { text: 'It was undone since.', done: true }
  if (relief?.begun) return { text: relief.route === 'running' ? 'It has the packet.' : 'It has started.', done: true }
  const start = opened ? 'A terminal opened for it.' : line && `${reason ?? ''} Run its launch line in a terminal.`
  const text = [start, paste].filter(Boolean).join(' ') || 'It gets the packet with your next prompt to it.'
  return { text, done: false }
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
  const name = 'successor' in result ? result.successor : result.instance
  const { text, done } = nextStep(result, 'successor' in result ? relief : undefined)
  return (
    <Row
      icon={done ? CircleCheck : CircleDashed}
      tone={done ? 'good' : 'neutral'}
      title={`${name}${relief?.title ? `: ${relief.title}` : ''}`}
      detail={text}
    >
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
  useFocusOnOpen()
  return (
    <Pane title={`${verb} ${results.length - refused}${refused > 0 ? `, and ${refused} refused` : ''}`}>
      <Page label="Outcome">
        <Rows>
          {results.map((result) => (
            <ResultRow key={result.id} result={result} relief={reliefs.find(({ id }) => id === result.id)} />
          ))}
        </Rows>
      </Page>
    </Pane>
  )
}
