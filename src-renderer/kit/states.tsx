import { CircleAlert, CircleCheck, Info, LoaderCircle, type LucideIcon, TriangleAlert } from 'lucide-react'
import { Component, type ReactNode } from 'react'
import type { Query } from '../core/query.ts'
import type { Tone } from './badge.tsx'
import { Button } from './button.tsx'
import { withCode } from './ticks.tsx'

interface EmptyProps {
  icon: LucideIcon
  title: string
  /** What to do about it. */
  children?: ReactNode
  actions?: ReactNode
}

/** Fills a pane that has nothing to show. */
export function Empty({ icon: Icon, title, children, actions }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {actions && <div className="inline">{actions}</div>}
    </div>
  )
}

export function Loading({ label = 'Loading…' }: { label?: string }): ReactNode {
  return (
    <div className="loading" role="status">
      <LoaderCircle className="spin" />
      {label}
    </div>
  )
}

const noticeIcons = { neutral: Info, accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert }

interface NoticeProps {
  tone?: Tone
  icon?: LucideIcon
  title?: ReactNode
  actions?: ReactNode
  children?: ReactNode
}

export function Notice({ tone = 'neutral', icon, title, actions, children }: NoticeProps): ReactNode {
  const Icon = icon ?? noticeIcons[tone]
  return (
    <div className={`notice ${tone}`}>
      <Icon />
      <div className="grow">
        {title && <strong>{title}</strong>}
        {children && <div>{withCode(children)}</div>}
      </div>
      {actions && <div className="inline">{actions}</div>}
    </div>
  )
}

export function Failure({ error, retry }: { error: Error; retry?(): unknown }): ReactNode {
  return (
    <div className="failure" role="alert">
      <Notice tone="bad" actions={retry && <Button onClick={retry}>Try again</Button>}>
        {error.message}
      </Notice>
    </div>
  )
}

interface LoadedProps<Data> {
  query: Query<Data>
  label?: string
  children(data: Data): ReactNode
}

/** A query's answer, or that it is on its way, or why there is none. */
export function Loaded<Data>({ query, label, children }: LoadedProps<Data>): ReactNode {
  if (query.error) return <Failure error={query.error} retry={query.reload} />
  return query.data === undefined ? <Loading label={label} /> : children(query.data)
}

/** Keeps a fault in one part from blanking the whole window. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {}

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error }
  }

  override render(): ReactNode {
    const { error } = this.state
    return error ? <Failure error={error} retry={() => this.setState({ error: undefined })} /> : this.props.children
  }
}
