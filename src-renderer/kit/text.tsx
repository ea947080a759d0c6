import { Check, Copy } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import { desktop } from '../core/desktop.ts'
import { Button, IconButton } from './button.tsx'
import { ago, classes, dateTime } from './format.ts'

/** Text as it was written, in a block that scrolls when it is long. */
export function Code({ label, children }: { label: string; children: string }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the focus
    <section className="code" tabIndex={0} aria-label={label}>
      <pre>{children}</pre>
    </section>
  )
}

const foldedLines = 8
const foldedLength = 900

interface ProseProps {
  children: string
  mono?: boolean
  open?: boolean
  format?(text: string): ReactNode
}

/** A person's or an agent's words, with their line breaks. Long ones start folded. */
export function Prose({ children, mono, open = false, format = (text) => text }: ProseProps): ReactNode {
  const [unfolded, setUnfolded] = useState(open)
  const start = children.slice(0, foldedLength).split('\n', foldedLines).join('\n').toWellFormed()
  const long = children.length - start.length > 80
  return (
    <div className={classes('prose', mono && 'mono')}>
      {format(long && !unfolded ? `${start.trimEnd()}… ` : children)}
      {long && !(open && unfolded) && (
        <Button variant="link" className="fold" onClick={() => setUnfolded(!unfolded)}>
          {unfolded ? 'Show less' : 'Show all'}
        </Button>
      )}
    </div>
  )
}

/** With `children` it is a labelled button, without them an icon. */
export function CopyButton({ text, label, children }: { text: string; label: string; children?: string }): ReactNode {
  const [copied, setCopied] = useState(false)
  useEffect(() => {
    const timer = copied ? setTimeout(() => setCopied(false), 1500) : undefined
    return () => clearTimeout(timer)
  }, [copied])
  const props = { icon: copied ? Check : Copy, onClick: () => desktop('copy', { text }).then(() => setCopied(true)) }
  if (!children) return <IconButton label={copied ? 'Copied' : label} {...props} />
  return (
    <Button title={label} {...props}>
      {children}
    </Button>
  )
}

/** A line to paste elsewhere. */
export function CopyLine({ text, label }: { text: string; label: string }): ReactNode {
  return (
    <div className="copy-line">
      <Code label={label}>{text}</Code>
      <CopyButton text={text} label={`Copy ${label.toLowerCase()}`} />
    </div>
  )
}

/** "5 min ago", or `short` "5 min", kept current, with the exact time on hover. */
export function Time({ at, short }: { at: number | string; short?: boolean }): ReactNode {
  const [, setTicks] = useState(0)
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 60_000)
    return () => clearInterval(timer)
  }, [])
  return <time title={dateTime(at)}>{short ? ago(at).replace(/^just | ago$/, '') : ago(at)}</time>
}
