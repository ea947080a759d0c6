import type { ReactNode } from 'react'
import type { ContextUse } from '../../src-main/team/context.ts'
import type { InstanceSummary, TeamStatus } from '../../src-main/team/status.ts'
import { Gauge, type Tone, tokens } from '../kit/index.ts'

export function statusLabel({ state, liveness }: InstanceSummary): { label: string; tone: Tone; hollow: boolean } {
  if (state === 'awake' && liveness === 'busy') return { label: 'Awake, working', tone: 'good', hollow: false }
  if (state === 'gone' && liveness === 'killed') return { label: 'Gone, killed', tone: 'bad', hollow: true }
  const [label, tone] = (
    {
      starting: ['Starting', 'accent'],
      awake: ['Awake', 'good'],
      resting: ['Resting', 'warn'],
      gone: ['Gone', 'neutral'],
      replaced: ['Replaced', 'neutral'],
    } as const
  )[state]
  return { label, tone, hollow: true }
}

export function ContextGauge({ context }: { context: ContextUse | null | undefined }): ReactNode {
  if (!context?.share || !context.tokens || !context.compactsAt) return null
  const verb = context.basis === 'window' ? 'compacts at the latest near' : 'compacts near'
  const label =
    context.basis === 'refused'
      ? 'The model refused its last request as too long'
      : `${tokens(context.tokens)} tokens in context; it ${verb} ${tokens(context.compactsAt)}`
  return <Gauge share={context.share} label={label} />
}

export interface InstanceProps {
  instance: InstanceSummary
  status: TeamStatus
}
