import { ArrowUpRight, FileDiff } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
import type { FileChange } from '../../src-main/views/changes.ts'
import {
  Badge,
  Button,
  baseName,
  Coloured,
  clock,
  DiffCounts,
  Empty,
  formatCount,
  IconButton,
  List,
  ListItem,
  Loaded,
  navigate,
  openSession,
  Page,
  Prose,
  shortPath,
  useLatest,
  useQuery,
} from '../kit/index.ts'
import { FileDiffs, totalOf } from './diffs.tsx'

const changesAtOnce = 12
const linesAtFirst = 60

const makers: Record<FileChange['madeBy'], string | null> = { agent: null, subagent: 'Subagent', rewound: 'Rewound' }

/** The files that a session changed, and beside them each change to the chosen one, in order. */
export function ChangesView({ session: { id }, file }: { session: Session; file?: string }): ReactNode {
  const query = useQuery('changes', { session: id, path: file })
  const data = useLatest(query.data)
  return (
    <Loaded query={{ ...query, data }} label="Reading the session…">
      {({ files, path, changes }) =>
        path === null ? (
          <Empty icon={FileDiff} title="No changed files on record">
            A script that the agent ran may have changed some. A transcript does not say.
          </Empty>
        ) : (
          <div className="changes">
            <List
              label="Changed files"
              items={files}
              rowHeight={46}
              keyOf={({ path }) => path}
              groupOf={() => formatCount(files.length, 'file')}
              selected={query.data ? path : file}
              onSelect={({ path }) =>
                navigate({ screen: 'sessions', id, tab: 'changes', file: path }, { replace: true })
              }
            >
              {({ path, changes, deleted }) => (
                <ListItem
                  title={deleted ? <s title="Deleted">{baseName(path)}</s> : baseName(path)}
                  aside={changes > 1 && <span title={`${changes} changes`}>{changes}</span>}
                  detail={shortPath(path).slice(0, -baseName(path).length - 1)}
                />
              )}
            </List>
            <OfFile key={path} session={id} path={path} changes={changes} />
          </div>
        )
      }
    </Loaded>
  )
}

function OfFile({ session, path, changes }: { session: string; path: string; changes: FileChange[] }): ReactNode {
  const [shown, setShown] = useState(changesAtOnce)
  return (
    <Page label="Changes to the file">
      <h3 className="inline">
        <code className="grow">{shortPath(path)}</code>
        <small>{formatCount(changes.length, 'change')}</small>
      </h3>
      {changes.slice(0, shown).map((change) => (
        <Change key={change.ref} {...{ session, path, change }} />
      ))}
      {changes.length > shown && (
        <Button onClick={() => setShown(shown + changesAtOnce)}>
          Show more of {formatCount(changes.length - shown, 'later change')}
        </Button>
      )}
    </Page>
  )
}

function Change({ session, path, change }: { session: string; path: string; change: FileChange }): ReactNode {
  const { ref, time, tool, command, madeBy } = change
  const query = useQuery('diffs', command === undefined ? { session, at: ref, path } : null)
  return (
    <div className="rows">
      <div className="diff-head inline">
        <strong>{tool}</strong>
        <small className="grow truncate">{time && clock(time)}</small>
        {makers[madeBy] && <Badge>{makers[madeBy]}</Badge>}
        <DiffCounts {...totalOf(query.data ?? [])} />
        <IconButton icon={ArrowUpRight} label="Show in the transcript" onClick={() => openSession(session, ref)} />
      </div>
      {command === undefined ? (
        <Loaded query={query}>
          {(diffs) =>
            diffs.length > 0 ? (
              <FileDiffs diffs={diffs} named={false} atFirst={linesAtFirst} />
            ) : (
              <small className="row">Baton cannot read a diff from this tool. The transcript has its input.</small>
            )
          }
        </Loaded>
      ) : (
        <div className="row">
          <Prose mono format={(text) => <Coloured language="bash">{text}</Coloured>}>
            {command}
          </Prose>
        </div>
      )}
    </div>
  )
}
