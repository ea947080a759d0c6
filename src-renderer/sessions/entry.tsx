import { Shrink } from 'lucide-react'
import { memo, type ReactNode } from 'react'
import type { Session, ShownEntry } from '../../src-main/catalog/session.ts'
import { Badge, classes, clock, Markdown, type Marker, Prose } from '../kit/index.ts'
import { Call } from './call.tsx'
import { instructionKinds, unsureSenders } from './marks.tsx'
import { Reports } from './reports.tsx'

interface Props {
  session: Session
  entry: ShownEntry
  mark: Marker
  /** The place that a link or a search led to. */
  current: boolean
}

export const TranscriptEntry = memo((props: Props): ReactNode => {
  const { entry, current } = props
  return (
    <div
      className={classes('entry', entry.type !== 'notice' && entry.type, entry.abandoned && 'abandoned')}
      aria-current={current}
    >
      {entry.abandoned && <Badge title="A rewind took this out of the conversation">Rewound</Badge>}
      <Body {...props} />
    </div>
  )
})

function Body({ session, entry, mark, current }: Props): ReactNode {
  const reports = entry.reports?.length && 'text' in entry && (
    <Reports reports={entry.reports} recorded={entry.text} mark={mark} open={current} />
  )
  switch (entry.type) {
    case 'instruction':
      return (
        <div className="said">
          <small className="inline">
            <strong>You</strong>
            <span className="grow">{instructionKinds[entry.kind]}</span>
            {entry.inheritedFrom && <Badge title={`Said in session ${entry.inheritedFrom}`}>Before the fork</Badge>}
            {entry.time && clock(entry.time)}
          </small>
          {entry.question && <small>It had asked: {entry.question}</small>}
          {entry.kind === 'plan' ? (
            <Markdown open={current} mark={mark}>
              {entry.text}
            </Markdown>
          ) : (
            <Prose open={current} mono={entry.kind === 'shell'} format={mark}>
              {entry.text}
            </Prose>
          )}
        </div>
      )
    case 'unsure':
      return (
        <div className="said">
          <small className="inline">
            <strong>{unsureSenders[entry.source]}</strong>
            <span className="grow">May not be your words</span>
            {entry.time && clock(entry.time)}
          </small>
          {reports || (
            <Prose open={current} format={mark}>
              {entry.text}
            </Prose>
          )}
        </div>
      )
    case 'reply':
      return (
        <Markdown open={current || entry.text.length < 4000} mark={mark}>
          {entry.text}
        </Markdown>
      )
    case 'notice':
      return reports ? (
        <div className="aside">{reports}</div>
      ) : (
        <div className="detail aside">
          <Prose open={current} format={mark}>
            {entry.text}
          </Prose>
        </div>
      )
    case 'compaction':
      return (
        <small className="inline">
          <Shrink /> Context compacted
        </small>
      )
    case 'call':
      return <Call session={session} call={entry} mark={mark} startOpen={current} />
  }
}
