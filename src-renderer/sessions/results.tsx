import { SearchX } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Hit } from '../../src-main/catalog/session.ts'
import {
  agentName,
  baseName,
  Empty,
  Failure,
  formatCount,
  List,
  ListItem,
  Loading,
  navigate,
  type RouteOf,
  Time,
  useLatest,
  useQuery,
  useRoute,
} from '../kit/index.ts'
import type { FilterChoice } from './filter.tsx'
import { markerFor } from './marks.tsx'
import { useSearch } from './phrase.ts'

const mostHits = 200
const charactersBefore = 16

const factLabels: Partial<Record<Hit['kind'], string>> = { folder: 'Folder', branch: 'Branch', file: 'Changed' }

/** A session's own row, which opens its brief, or one of its hits. */
interface Result {
  hit: Hit
  isSession: boolean
}

/** The row is narrow, so the excerpt starts just before the first word that was sought. */
function fromFirstWord({ excerpt, words }: Hit): string {
  const start = excerpt.indexOf(words[0] ?? '') - charactersBefore
  if (start <= 0) return excerpt
  const rest = excerpt.slice(start).replace(/^\S{1,12} /, '')
  return `…${rest.toWellFormed()}`
}

const placeOf = ({ hit, isSession }: Result): Omit<RouteOf<'sessions'>, 'screen'> =>
  isSession ? { id: hit.session } : { id: hit.session, tab: 'transcript', at: hit.ref }
const keyOf = ({ id, at }: { id?: string; at?: string }): string => `${id} ${at}`

function resultsOf(hits: Hit[]): Result[] {
  const results = hits.flatMap((hit, index): Result[] => [
    ...(hits[index - 1]?.session === hit.session ? [] : [{ hit, isSession: true }]),
    ...(hit.kind === 'title' ? [] : [{ hit, isSession: false }]),
  ])
  // A folder and a branch lead to the same place, and a list has one row for each.
  return [...new Map(results.map((result) => [keyOf(placeOf(result)), result])).values()]
}

export function Results({ phrase, filter }: { phrase: string; filter: FilterChoice }): ReactNode {
  const route = useRoute('sessions')
  const query = useQuery('search', { ...filter, phrase, limit: mostHits, cached: true })
  const hits = useLatest(query.data)
  if (query.error) return <Failure error={query.error} retry={query.reload} />
  if (!hits) return <Loading />
  if (hits.length === 0) {
    return (
      <Empty
        icon={SearchX}
        title={Object.values(filter).some(Boolean) ? 'Nothing found with this filter' : 'Nothing found'}
      >
        To find tool input and output too, open a session and search its transcript.
      </Empty>
    )
  }
  const matches = hits.length < mostHits ? formatCount(hits.length, 'match', 'matches') : `First ${mostHits} matches`
  const heading = `${matches} in ${formatCount(new Set(hits.map(({ session }) => session)).size, 'session')}`
  return (
    <List
      label="Search results"
      items={resultsOf(hits)}
      rowHeight={46}
      keyOf={(result) => keyOf(placeOf(result))}
      groupOf={() =>
        hits.every(({ match }) => match === 'some') ? 'No session has every word. The closest:' : heading
      }
      selected={keyOf(route)}
      onSelect={(result) => {
        const own = hits.filter(({ session }) => session === result.hit.session)
        useSearch.setState({ words: [...new Set(own.flatMap(({ words }) => words))] })
        navigate({ screen: 'sessions', ...placeOf(result) }, { replace: true })
      }}
    >
      {({ hit, isSession }) =>
        isSession ? (
          <ListItem
            title={markerFor(phrase, hit.words)(hit.title ?? 'Untitled')}
            aside={<Time short at={hit.updatedAt} />}
            detail={[baseName(hit.cwd), agentName(hit.agent)].filter(Boolean).join(' · ')}
          />
        ) : (
          <div className="hit">
            <span>
              <span className="muted">{factLabels[hit.kind] ?? <Time short at={hit.time} />} · </span>
              {markerFor(phrase, hit.words)(fromFirstWord(hit))}
            </span>
          </div>
        )
      }
    </List>
  )
}
