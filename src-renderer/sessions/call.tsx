import { ChevronDown, ChevronRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { CallEvent } from '../../src-main/agents/events.ts'
import type { Session } from '../../src-main/catalog/session.ts'
import { Badge, Coloured, CopyButton, DiffCounts, Loaded, type Marker, Prose, useQuery } from '../kit/index.ts'
import { FileDiffs, totalOf } from './diffs.tsx'
import { outcomes } from './marks.tsx'
import { Reports } from './reports.tsx'

/** How much of an edit shows in the flow of a transcript. */
const linesAtFirst = 16

interface Props {
  session: Session
  call: CallEvent & { ref: string }
  mark: Marker
  startOpen: boolean
}

/** One line for a call, which opens to its input and output. An edit that was made has its diff below. */
export function Call({ session, call, mark, startOpen }: Props): ReactNode {
  const [open, setOpen] = useState(startOpen)
  const { tool, command, files, subject, outcome = 'unknown', ref: at } = call
  const wasMade = outcome !== 'failed' && outcome !== 'rejected'
  const diffs = useQuery('diffs', files && (wasMade || open) ? { session: session.id, at } : null).data ?? []
  const detail = useQuery('entries', open ? { session: session.id, at, after: 0, detail: true } : null)
  const { cwd } = session
  const inFolder = (path: string): string =>
    cwd && path.startsWith(cwd) && /[\\/]/.test(path[cwd.length] ?? '') ? path.slice(cwd.length + 1) : path
  const { label, tone } = outcomes[outcome]
  return (
    <>
      <button type="button" className="inline" aria-expanded={open} onClick={() => setOpen(!open)}>
        {open ? <ChevronDown /> : <ChevronRight />}
        <span className="tool">{tool}</span>
        <code className="truncate">
          {(command ?? files?.map(inFolder).join(', ') ?? inFolder(subject ?? '')).slice(0, 400)}
        </code>
        {wasMade && <DiffCounts {...totalOf(diffs)} />}
        {outcome !== 'passed' && <Badge tone={tone}>{label}</Badge>}
      </button>
      {diffs.length > 0 && (
        <div className="rows">
          <FileDiffs diffs={diffs} named={diffs.length > 1} atFirst={linesAtFirst} mark={mark} />
        </div>
      )}
      {open && (
        <Loaded query={detail}>
          {({ entries: [whole] }) =>
            whole?.type === 'call' && (
              <div className="rows">
                <Payload name="input" text={whole.input} language={whole.input === command ? 'bash' : ''} mark={mark} />
                {whole.reports?.length ? (
                  <Reports reports={whole.reports} recorded={whole.output ?? ''} mark={mark} open />
                ) : (
                  <Payload name="output" text={whole.output} language="" mark={mark} />
                )}
              </div>
            )
          }
        </Loaded>
      )}
    </>
  )
}

interface PayloadProps {
  name: string
  text: string | undefined
  language: string
  mark: Marker
}

function Payload({ name, text, language, mark }: PayloadProps): ReactNode {
  if (!text) return null
  const format = (part: string): ReactNode => (
    <Coloured language={language} mark={mark}>
      {part}
    </Coloured>
  )
  return (
    <div className="row">
      <div className="grow">
        <Prose mono open={mark(text) !== text} format={format}>
          {text}
        </Prose>
      </div>
      <div className="row-end">
        <CopyButton text={text} label={`Copy the ${name}`} />
      </div>
    </div>
  )
}
