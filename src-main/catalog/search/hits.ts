import { isWithin, refOf } from '../../record/digest.ts'
import { excerptAround } from '../../views/excerpts.ts'
import type { Hit } from '../session.ts'
import type { TranscriptRow } from '../tables/transcripts.ts'
import { summaryIn } from '../tables/transcripts.ts'

/** How a hit matches, and the patterns of what was sought. */
export interface SearchTerms {
  match: Hit['match']
  patterns: RegExp[]
}

/** Where a text lies. Without `at`, it is about the whole session. */
export type HitPlace = Pick<Hit, 'kind'> & { at?: number; time?: number }

/** The excerpt is taken around the first of the patterns' matches from `start` on. */
export type HitMaker = (sought: SearchTerms, text: string, place: HitPlace, start?: number) => Hit

/** Makes hits of the texts in one transcript, `row`, of the session `main`. */
export function hitMakerFor(main: TranscriptRow, row: TranscriptRow): HitMaker {
  const { title, cwd, branch } = summaryIn(main).session
  const { abandoned } = summaryIn(row)
  const session = {
    session: main.id,
    agent: main.agent,
    title,
    cwd,
    branch,
    updatedAt: new Date(main.updatedAt).toISOString(),
  }
  return ({ match, patterns }, text, { kind, at, time }, start) => {
    const any = new RegExp(patterns.map(({ source }) => source).join('|'), 'gi')
    const excerpt = excerptAround(text, start ?? text.search(any), any)
    return {
      ...session,
      ref: at === undefined ? 'start' : refOf(at, row.key === main.key ? undefined : row.id),
      time: new Date(time ?? main.updatedAt).toISOString(),
      kind,
      match,
      excerpt,
      words: [...new Set(`${excerpt}\n${title ?? ''}`.match(any))],
      abandoned: at !== undefined && isWithin(abandoned, at),
    }
  }
}
