import { isWithin, refOf } from '../../record/digest.ts'
import { excerptAround } from '../../views/excerpts.ts'
import type { Hit } from '../session.ts'
import type { TranscriptRow } from '../tables/transcripts.ts'
import { summaryIn } from '../tables/transcripts.ts'

/** A text is a hit if it holds every pattern. */
export interface SearchTerms {
  match: Hit['match']
  patterns: RegExp[]
}

/** Where a text lies. Without `at`, it is about the whole session. */
export type HitPlace = Pick<Hit, 'kind'> & { at?: number; time?: number }

export type Matcher = (sought: SearchTerms, text: string | undefined, place: HitPlace) => Hit | undefined

/** Makes hits of the texts in one transcript, `row`, of the session `main`. */
export function matcherFor(main: TranscriptRow, row: TranscriptRow): Matcher {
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
  return ({ match, patterns }, text, { kind, at, time }) => {
    const [first] = patterns
    if (!text || !first || !patterns.every((pattern) => pattern.test(text))) return undefined
    return {
      ...session,
      ref: at === undefined ? 'start' : refOf(at, row.key === main.key ? undefined : row.id),
      time: new Date(time ?? main.updatedAt).toISOString(),
      kind,
      match,
      excerpt: excerptAround(text, text.search(first), first),
      abandoned: at !== undefined && isWithin(abandoned, at),
    }
  }
}
