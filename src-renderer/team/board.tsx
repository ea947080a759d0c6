import { ArrowRightLeft, SquareTerminal } from 'lucide-react'
import { type KeyboardEvent, type ReactNode, useRef } from 'react'
import type { BoardRow } from '../../src-main/board/board.ts'
import {
  agentName,
  Button,
  classes,
  clock,
  formatCount,
  Gauge,
  IconButton,
  navigate,
  openSession,
  shortPath,
  stepOf,
  Time,
  useFocusPlace,
} from '../kit/index.ts'
import { handOver } from '../reliefs/hand-over.ts'
import { looks } from './looks.ts'
import { ContextGauge } from './status.tsx'
import { showTerminal } from './terminal.tsx'

/** Moves the focus to the same kind of button in the next row that has one, or else into the first row. */
function moveFocus(board: HTMLElement | null, step: number): void {
  const focused = document.activeElement as HTMLElement
  const buttons = [
    ...(board?.querySelectorAll<HTMLElement>(`[data-column="${focused.dataset.column ?? 'title'}"]`) ?? []),
  ]
  buttons[Math.max(0, buttons.indexOf(focused) + step)]?.focus()
}

export function Board({ rows }: { rows: BoardRow[] }): ReactNode {
  const groups = Map.groupBy(rows, ({ needsPerson, project }) => (needsPerson ? null : project))
  const table = useRef<HTMLTableElement>(null)
  useFocusPlace('list', table, (step) => moveFocus(table.current, step))
  function onKeyDown(event: KeyboardEvent): void {
    const step = stepOf(event)
    if (!step) return
    event.preventDefault()
    moveFocus(table.current, step)
  }
  return (
    <div className="board">
      <table ref={table} aria-label="Agents at work" tabIndex={-1} onKeyDown={onKeyDown}>
        <thead>
          <tr>
            <th>Work</th>
            <th className="where">Agent</th>
            <th className="meter">Context</th>
            <th className="meter">Allowance</th>
            <th className="silent">Silent</th>
            <th className="actions">
              <span className="unseen">Actions</span>
            </th>
          </tr>
        </thead>
        {[...groups].map(([project, own]) => (
          <tbody key={project ?? '/'} aria-label={project ?? 'Waiting for you'}>
            <tr>
              <th colSpan={6} className={classes('truncate', project === null && 'waiting')}>
                {project ?? 'Waiting for you'} <span className="muted">{own.length}</span>
              </th>
            </tr>
            {own.map((row) => (
              <AgentRow key={row.instance ?? row.session} row={row} />
            ))}
          </tbody>
        ))}
      </table>
    </div>
  )
}

function AgentRow({ row }: { row: BoardRow }): ReactNode {
  const { session, instance, agent, profile, project, cwd, branch, state, label, detail, quota, claims } = row
  const relief = row.relief ?? row.waits[0]?.relief ?? null
  const [Icon, tone] = looks[state]
  const title = row.title ?? instance ?? 'Untitled'
  const name = instance ?? session ?? ''
  const who = profile ? `${agentName(agent)} (${profile})` : agentName(agent)
  const where = [row.needsPerson && project, branch, instance, claims > 0 && formatCount(claims, 'claim')]
    .filter(Boolean)
    .join(' · ')
  const mayRun = session && !['killed', 'gone', 'starting'].includes(state)
  return (
    <tr className={classes('agent', (state === 'replaced' || state === 'gone') && 'past')}>
      <td>
        <div className="work">
          <Icon className={tone} />
          <Button
            variant="link"
            data-column="title"
            title={title}
            onClick={() => (instance ? navigate({ screen: 'team', id: instance }) : openSession(name))}
          >
            {title}
          </Button>
          <div className="truncate detail" title={detail ?? undefined}>
            <span className={classes('state', row.needsPerson && tone)}>
              {label}
              {row.mayBeClosed && ', or closed'}
            </span>{' '}
            {detail}
          </div>
        </div>
      </td>
      <td title={`${who}\n${shortPath(cwd)}\n${where}`}>
        <div className="truncate who">{who}</div>
        <div className="truncate detail">
          {row.unenforced.length > 0 && (
            <span className="state warn" title={row.unenforced.join('\n')}>
              Claims not enforced{' '}
            </span>
          )}
          {where}
        </div>
      </td>
      <td>{state !== 'replaced' && <ContextGauge context={row.context} />}</td>
      <td>
        {quota && (
          <Gauge
            share={quota.usedPercent / 100}
            label={`of the allowance is used${quota.resetsAt ? `; it resets at ${clock(quota.resetsAt)}` : ''}`}
          />
        )}
      </td>
      <td className="detail">
        <Time short at={row.lastSignAt} />
      </td>
      <td>
        <div className="buttons">
          {mayRun && (
            <IconButton
              icon={SquareTerminal}
              label="Go to its terminal"
              data-column="terminal"
              onClick={() => showTerminal(session)}
            />
          )}
          {state !== 'replaced' && (
            <IconButton
              icon={ArrowRightLeft}
              label={handOver(name, relief).label}
              className={classes('square hand-over', relief && 'requested')}
              data-column="hand-over"
              onClick={handOver(name, relief).run}
            />
          )}
        </div>
      </td>
    </tr>
  )
}
