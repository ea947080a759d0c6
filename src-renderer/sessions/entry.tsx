import { ChevronDown, ChevronRight, Shrink } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { CallEvent } from '../../src-main/agents/events.ts'
import type { Session, ShownEntry } from '../../src-main/catalog/session.ts'
import { Badge, CopyButton, classes, clock, Loaded, Markdown, Prose, useQuery } from '../kit/index.ts'
import { highlighted, instructionKinds, outcomes, unsureSenders } from './marks.tsx'

interface Props {
  session: Session
  entry: ShownEntry
  phrase: string
  /** The place that a link or a search led to. */
  current: boolean
}

export function TranscriptEntry(props: Props): ReactNode {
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
}

function Body({ session, entry, phrase, current }: Props): ReactNode {
  const marked = (text: string): ReactNode => highlighted(text, phrase)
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
          <Prose open={current} mono={entry.kind === 'shell'} format={marked}>
            {entry.text}
          </Prose>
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
          <Prose open={current} format={marked}>
            {entry.text}
          </Prose>
        </div>
      )
    case 'reply':
      return (
        <Markdown open={current || entry.text.length < 4000} mark={marked}>
          {entry.text}
        </Markdown>
      )
    case 'notice':
      return (
        <div className="detail aside">
          <Prose open={current} format={marked}>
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
      return <Call {...{ session, entry, phrase, current }} />
  }
}

function Call({ session, entry, phrase, current }: Props & { entry: CallEvent }): ReactNode {
  const [open, setOpen] = useState(current)
  const { tool, command, files, subject, outcome = 'unknown', ref } = entry
  const detail = useQuery('show', open ? { session: session.id, at: ref, before: 0, after: 0 } : null)
  const inFolder = (path: string): string => (path.startsWith(session.cwd) ? path.slice(session.cwd.length + 1) : path)
  const { label, tone } = outcomes[outcome]
  return (
    <>
      <button type="button" className="inline" aria-expanded={open} onClick={() => setOpen(!open)}>
        {open ? <ChevronDown /> : <ChevronRight />}
        <span className="tool">{tool}</span>
        <code className="truncate">{command ?? files?.map(inFolder).join(', ') ?? inFolder(subject ?? '')}</code>
        {outcome !== 'passed' && <Badge tone={tone}>{label}</Badge>}
      </button>
      {open && (
        <Loaded query={detail}>
          {({ entries: [call] }) =>
            call?.type === 'call' && (
              <div className="rows">
                <Payload name="input" text={call.input} phrase={phrase} />
                <Payload name="output" text={call.output} phrase={phrase} />
              </div>
            )
          }
        </Loaded>
      )}
    </>
  )
}

function Payload({ name, text, phrase }: { name: string; text?: string; phrase: string }): ReactNode {
  if (!text) return null
  return (
    <div className="row">
      <div className="grow">
        <Prose
          mono
          open={phrase !== '' && text.toLowerCase().includes(phrase.toLowerCase())}
          format={(part) => highlighted(part, phrase)}
        >
          {text}
        </Prose>
      </div>
      <div className="row-end">
        <CopyButton text={text} label={`Copy the ${name}`} />
      </div>
    </div>
  )
}
