import { colourLines, type Span } from './grammars.ts'

export interface ColourJob {
  id: number
  code: string
  language: string
}

addEventListener('message', ({ data: { id, code, language } }: MessageEvent<ColourJob>) =>
  postMessage({ id, lines: colourLines(code, language) } satisfies { id: number; lines?: Span[][] }),
)
