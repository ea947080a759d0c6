import type { ReactNode } from 'react'
import type { InstanceSummary } from '../../src-main/team/status.ts'
import { formatCount, navigate, Section, useQuery } from '../kit/index.ts'
import { type ChainEdge, ChainPicture, type Lane } from './chain-picture.tsx'
import type { InstanceProps } from './status.tsx'
import { statusLabel } from './status.tsx'

const mostLanes = 12

/** The member's instances, and any others that work passed through on its way to or from this one. */
function relatives({ instance, status: { instances } }: InstanceProps): InstanceSummary[] {
  const found = new Set(
    instances.filter(({ project, member }) => project === instance.project && member === instance.member),
  )
  for (const known of found) {
    for (const other of instances) if (other.successor === known.id || known.successor === other.id) found.add(other)
  }
  return instances.filter((other) => found.has(other))
}

export function Chain(props: InstanceProps): ReactNode {
  const reliefs = useQuery('relief list', { refresh: false, limit: 0, around: props.instance.id }).data ?? []
  const checkpoints = useQuery('checkpoints', { limit: 1000 }).data ?? []
  const all = relatives(props)
  const shown = all.filter((instance, index) => index >= all.length - mostLanes || instance === props.instance)
  const isShown = (id: string | null): id is string => shown.some((instance) => instance.id === id)
  const links = reliefs.flatMap(({ id, state, predecessor, successor, decidedAt }): ChainEdge[] =>
    state === 'approved' && decidedAt && successor !== predecessor && isShown(predecessor) && isShown(successor)
      ? [{ relief: id, at: decidedAt, predecessor, successor }]
      : [],
  )
  const lanes = shown.map((instance): Lane => {
    const { id, state, session, joinedAt, lastSignAt } = instance
    const relieved = links.find(({ predecessor }) => predecessor === id)?.at
    return {
      id,
      from: joinedAt,
      to: state === 'replaced' ? (relieved ?? lastSignAt) : state === 'gone' ? lastSignAt : null,
      tone: statusLabel(instance).tone,
      checkpoints: checkpoints.filter((one) => one.session === session).map(({ id, takenAt }) => ({ id, at: takenAt })),
    }
  })
  const cut = all.length > shown.length ? `, the latest ${shown.length} shown` : ''
  return (
    <Section title="Chain" hint={`${formatCount(all.length, 'instance')}${cut}`}>
      <ChainPicture
        lanes={lanes}
        links={links}
        selected={props.instance.id}
        onInstance={(id) => navigate({ screen: 'team', id })}
        onCheckpoint={(id) => navigate({ screen: 'checkpoints', id })}
        onRelief={(id) => navigate({ screen: 'reliefs', id })}
      />
    </Section>
  )
}
