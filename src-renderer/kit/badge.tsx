import type { LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'

export type Tone = 'neutral' | 'accent' | 'good' | 'warn' | 'bad'

interface BadgeProps {
  tone?: Tone
  icon?: LucideIcon
  title?: string
  children: ReactNode
}

export function Badge({ tone = 'neutral', icon: Icon, title, children }: BadgeProps): ReactNode {
  return (
    <span className={`badge ${tone}`} title={title}>
      {Icon && <Icon />}
      {children}
    </span>
  )
}

export function Dot({ tone, label, hollow }: { tone: Tone; label: string; hollow?: boolean }): ReactNode {
  return <span className={`dot ${tone}${hollow ? ' hollow' : ''}`} role="img" aria-label={label} title={label} />
}

/** How full something is, from 0 to 1. */
export function Gauge({ share, label }: { share: number; label: string }): ReactNode {
  const percent = Math.round(100 * Math.min(1, share))
  const tone = share >= 0.85 ? 'bad' : share >= 0.65 ? 'warn' : 'neutral'
  return (
    <span className={`gauge ${tone}`} role="img" aria-label={`${percent}%: ${label}`} title={label}>
      <span className="track">
        <span style={{ width: `${percent}%` }} />
      </span>
      {percent}%
    </span>
  )
}
