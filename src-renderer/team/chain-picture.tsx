import type { ReactNode } from 'react'
import { classes, clock, dateTime, type Tone } from '../kit/index.ts'

export interface Lane {
  id: string
  from: number
  /** Null while it works. */
  to: number | null
  tone: Tone
  checkpoints: { id: string; at: number }[]
}

export interface ChainEdge {
  relief: string
  at: number
  predecessor: string
  successor: string
}

interface Props {
  lanes: Lane[]
  links: ChainEdge[]
  selected: string
  onInstance(id: string): void
  onCheckpoint(id: string): void
  onRelief(id: string): void
}

const laneHeight = 30
/** Marks nearer than this share of the width would cover each other. */
const nearest = 2.5

/** Instances as bars over time, oldest on top, with their checkpoints on them and the reliefs between them. */
export function ChainPicture({ lanes, links, selected, onInstance, onCheckpoint, onRelief }: Props): ReactNode {
  const start = Math.min(...lanes.flatMap(({ from, checkpoints }) => [from, ...checkpoints.map(({ at }) => at)]))
  const end = Math.max(start + 60_000, ...lanes.map(({ to }) => to ?? Date.now()))
  const xOf = (time: number): number => Math.min(100, (100 * (time - start)) / (end - start))
  const yOf = (id: string): number => laneHeight * (lanes.findIndex((lane) => lane.id === id) + 0.5)

  return (
    <div className="chain">
      <div>
        {lanes.map(({ id }) => (
          <button key={id} type="button" className="name" aria-current={id === selected} onClick={() => onInstance(id)}>
            {id}
          </button>
        ))}
      </div>
      <div className="plot">
        {lanes.map(({ id, from, to, tone }) => (
          <span
            key={id}
            className={classes('bar', tone)}
            style={{ top: yOf(id), left: `${xOf(from)}%`, right: `${100 - xOf(to ?? end)}%` }}
          />
        ))}
        {lanes.flatMap(({ id, checkpoints }) =>
          spaced(checkpoints, xOf).map(({ id: checkpoint, at }) => (
            <button
              key={checkpoint}
              type="button"
              className="checkpoint"
              style={{ top: yOf(id), left: `${xOf(at)}%` }}
              aria-label={`Checkpoint of ${id}, ${dateTime(at)}`}
              title={`Checkpoint, ${dateTime(at)}`}
              onClick={() => onCheckpoint(checkpoint)}
            />
          )),
        )}
        {links.map(({ relief, at, predecessor, successor }) => (
          <button
            key={relief}
            type="button"
            className={classes('relief', yOf(successor) < yOf(predecessor) && 'upward')}
            style={{
              top: Math.min(yOf(predecessor), yOf(successor)),
              height: Math.abs(yOf(successor) - yOf(predecessor)),
              left: `${xOf(at)}%`,
            }}
            aria-label={`Relief of ${predecessor} by ${successor}`}
            title={`Relief of ${predecessor} by ${successor}, ${dateTime(at)}`}
            onClick={() => onRelief(relief)}
          />
        ))}
      </div>
      <small className="axis">
        <span>{clock(start)}</span>
        <span>◆ checkpoint &ensp; ↓ relief</span>
        <span>{lanes.some(({ to }) => to === null) ? 'Now' : clock(end)}</span>
      </small>
    </div>
  )
}

/** Of marks that crowd each other, the newest. */
function spaced<Mark extends { at: number }>(marks: Mark[], xOf: (time: number) => number): Mark[] {
  const kept: Mark[] = []
  for (const mark of marks.toSorted((a, b) => b.at - a.at)) {
    if (!kept[0] || xOf(kept[0].at) - xOf(mark.at) >= nearest) kept.unshift(mark)
  }
  return kept
}
