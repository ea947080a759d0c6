import { Bot, CircleAlert, Package, SquareTerminal } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Report } from '../../src-main/agents/reports.ts'
import { Button, formatCount, Markdown, type Marker, Prose } from '../kit/index.ts'
import { PacketText } from '../reliefs/packet-text.tsx'

const icons = { markdown: Bot, output: SquareTerminal, packet: Package }

interface Props {
  reports: Report[]
  /** The text that they were taken from, with its markup. */
  recorded: string
  mark: Marker
  open: boolean
}

/** What subagents and programs sent back. All that the transcript holds of it is one click away. */
export function Reports({ reports, recorded, mark, open }: Props): ReactNode {
  const showsMatch = ({ title, text, form }: Report): boolean =>
    mark(title) !== title || (form !== 'packet' && mark(text) !== text)
  // A search that led here must show what it found.
  const [raw, setRaw] = useState(() => open && mark(recorded) !== recorded && !reports.some(showsMatch))
  return (raw ? reports.slice(0, 1) : reports).map(({ title, text, form, failed }, index) => {
    const Icon = failed ? CircleAlert : icons[form]
    return (
      // biome-ignore lint/suspicious/noArrayIndexKey: parts of a text never move
      <div key={index} className="report">
        <small className="inline">
          <Icon className={failed ? 'bad' : undefined} />
          <span className="grow">{mark(title)}</span>
          {index === 0 && (text !== recorded || form === 'packet') && (
            <Button variant="link" onClick={() => setRaw(!raw)}>
              {raw ? 'Formatted' : 'As recorded'}
            </Button>
          )}
        </small>
        {raw || form === 'output' ? (
          (raw || text) && (
            <Prose mono open={open || raw} format={mark} key={String(raw)}>
              {raw ? recorded : text}
            </Prose>
          )
        ) : form === 'packet' ? (
          <FoldedPacket packet={text} />
        ) : (
          <Markdown open={open} mark={mark}>
            {text}
          </Markdown>
        )}
      </div>
    )
  })
}

/** A packet may be as long as a book, so it is drawn only when asked for. */
function FoldedPacket({ packet }: { packet: string }): ReactNode {
  const [open, setOpen] = useState(false)
  if (open) return <PacketText packet={packet} />
  return (
    <div>
      <Button variant="link" onClick={() => setOpen(true)}>
        Show its {formatCount(packet.length, 'character')}
      </Button>
    </div>
  )
}
