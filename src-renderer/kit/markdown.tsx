import { lazy, type ReactNode, Suspense } from 'react'
import type { Marker } from './colour.tsx'
import { Prose } from './text.tsx'

// The parser is not needed for the window's first screen.
const Blocks = lazy(async () => ({ default: (await import('./markdown-blocks.tsx')).MarkdownBlocks }))

interface Props {
  children: string
  open?: boolean
  mark?: Marker
}

/** What an agent wrote, drawn as Markdown. Long text starts folded. The person's own words go in `Prose`, as typed. */
export function Markdown({ children, open, mark }: Props): ReactNode {
  const format = (text: string): ReactNode => (
    <Suspense fallback={text}>
      <Blocks text={text} mark={mark} />
    </Suspense>
  )
  return (
    <Prose open={open} format={format}>
      {children}
    </Prose>
  )
}
