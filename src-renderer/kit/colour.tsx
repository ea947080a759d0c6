// biome-ignore-all lint/suspicious/noArrayIndexKey: the parts of a text never move

import { Fragment, type ReactNode, startTransition, useEffect, useState } from 'react'
import type { ColourJob } from './colour-worker.ts'
import type { Span } from './grammars.ts'

/** Marks what was searched for in a piece of text. */
export type Marker = (text: string) => ReactNode

/** Longer code stays plain: it would take more elements than a page draws smoothly. */
const mostCharacters = 40_000

const waiting = new Map<number, (lines: Span[][] | undefined) => void>()
let worker: Worker | undefined
let lastId = 0

/** The grammars are large and some are slow, so they load at first use, and in a thread of their own. */
function startWorker(): Worker {
  const started = new Worker(new URL('./colour-worker.ts', import.meta.url), { type: 'module' })
  started.addEventListener('message', ({ data: { id, lines } }) => waiting.get(id)?.(lines))
  return started
}

/** The coloured spans of each line, once they are ready. */
export function useColours(code: string, language: string): Span[][] | undefined {
  const [coloured, setColoured] = useState<{ code: string; lines?: Span[][] }>()
  useEffect(() => {
    if (!code || !language || code.length > mostCharacters) return
    const id = ++lastId
    waiting.set(id, (lines) => startTransition(() => setColoured({ code, lines })))
    worker ??= startWorker()
    worker.postMessage({ id, code, language } satisfies ColourJob)
    return () => void waiting.delete(id)
  }, [code, language])
  return coloured?.code === code ? coloured.lines : undefined
}

export function drawSpans(spans: Span[], mark: Marker = String): ReactNode {
  return spans.map(({ text, className }, index) =>
    className ? (
      <span key={index} className={className}>
        {mark(text)}
      </span>
    ) : (
      <Fragment key={index}>{mark(text)}</Fragment>
    ),
  )
}

interface Props {
  language: string
  mark?: Marker
  children: string
}

/** Code in its language's colours, for use inside an element that keeps line breaks. */
export function Coloured({ language, mark = String, children }: Props): ReactNode {
  const marked = mark(children)
  // Colours would cut a marked phrase into pieces.
  const lines = useColours(marked === children ? children : '', language)
  if (!lines) return marked
  return drawSpans(lines.flatMap((spans, index) => (index > 0 ? [{ text: '\n', className: '' }, ...spans] : spans)))
}
