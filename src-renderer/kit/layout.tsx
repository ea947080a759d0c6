import { ChevronRight, type LucideIcon } from 'lucide-react'
import { Tabs as Radix } from 'radix-ui'
import { Children, Fragment, type ReactNode, type Ref, useState } from 'react'
import type { Tone } from './badge.tsx'
import { classes } from './format.ts'
import { withCode } from './ticks.tsx'

const unfoldedAtOnce = 200

interface PaneProps {
  title: ReactNode
  actions?: ReactNode
  /** The narrow pane that holds a screen's list. A screen is this one, then a wide one. */
  side?: boolean
  children: ReactNode
}

export function Pane({ title, actions, side, children }: PaneProps): ReactNode {
  const Heading = side ? 'h1' : 'h2'
  return (
    <div className={classes('pane', side && 'side')}>
      <div className="pane-head">
        <Heading className="grow truncate">{title}</Heading>
        {actions}
      </div>
      {children}
    </div>
  )
}

/** The part of a pane that scrolls: a column of sections. */
export function Page({
  label,
  ref,
  children,
}: {
  label: string
  ref?: Ref<HTMLElement>
  children: ReactNode
}): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the focus
    <section ref={ref} className="page" tabIndex={0} aria-label={label}>
      <div>{children}</div>
    </section>
  )
}

interface SectionProps {
  title: string
  /** A few quiet words after the title, such as a count. */
  hint?: ReactNode
  actions?: ReactNode
  /** One line with its title and hint, until it is opened. */
  folded?: boolean
  children: ReactNode
}

function Fold({ title, hint, actions, children }: SectionProps): ReactNode {
  const [open, setOpen] = useState(false)
  const summary = (
    <>
      <h3>{title}</h3>
      <span className="grow muted truncate">{withCode(hint)}</span>
    </>
  )
  return (
    <section className="folded" aria-label={title}>
      <Disclosure title={summary} onToggle={setOpen}>
        <div className="section">
          {open && children}
          {open && actions && <div className="inline wrap">{actions}</div>}
        </div>
      </Disclosure>
    </section>
  )
}

export function Section(props: SectionProps): ReactNode {
  const { title, hint, actions, folded, children } = props
  if (folded) return <Fold {...props} />
  return (
    <section className="section" aria-label={title}>
      <div className="section-head">
        <h3>{title}</h3>
        <span className="grow muted truncate">{hint}</span>
        {actions}
      </div>
      {children}
    </section>
  )
}

/** A bordered group of `Row`s. Past `limit` it shows the first and the last, and folds those between. */
export function Rows({ limit, children }: { limit?: number; children: ReactNode }): ReactNode {
  const [extra, setExtra] = useState(0)
  const rows = Children.toArray(children)
  const folded = limit ? rows.length - limit - extra : 0
  if (limit && folded > 1) {
    const more = (
      <button key="more" type="button" className="row more" onClick={() => setExtra(extra + unfoldedAtOnce)}>
        {folded > unfoldedAtOnce ? `Show ${unfoldedAtOnce} of ${folded} more` : `Show ${folded} more`}
      </button>
    )
    rows.splice(Math.ceil(limit / 3) + extra, folded, more)
  }
  return <div className="rows">{rows}</div>
}

interface RowProps {
  icon?: LucideIcon
  /** Colours the icon. */
  tone?: Tone
  title: ReactNode
  detail?: ReactNode
  /** Badges, times and buttons at its end. */
  children?: ReactNode
}

export function Row({ icon: Icon, tone = 'neutral', title, detail, children }: RowProps): ReactNode {
  return (
    <div className="row">
      {Icon && <Icon className={tone} />}
      <div className="grow">
        {title}
        {detail && <div className="detail">{withCode(detail)}</div>}
      </div>
      {children && <div className="row-end">{children}</div>}
    </div>
  )
}

/** Names and values. One without a value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  )
}

interface DisclosureProps {
  title: ReactNode
  open?: boolean
  onToggle?(open: boolean): void
  children: ReactNode
}

export function Disclosure({ title, open, onToggle, children }: DisclosureProps): ReactNode {
  return (
    <details className="disclosure" open={open} onToggle={({ currentTarget }) => onToggle?.(currentTarget.open)}>
      <summary>
        <ChevronRight />
        {title}
      </summary>
      {children}
    </details>
  )
}

interface TabsProps<Value extends string> {
  label: string
  value: Value
  tabs: { value: Value; label: string; content: ReactNode }[]
  onChange(value: Value): void
  /** Shown at the end of the tab bar. */
  children?: ReactNode
}

export function Tabs<Value extends string>({ label, value, tabs, onChange, children }: TabsProps<Value>): ReactNode {
  return (
    <Radix.Root className="tabs" value={value} onValueChange={(value) => onChange(value as Value)}>
      <div className="tab-bar">
        <Radix.List aria-label={label}>
          {tabs.map((tab) => (
            <Radix.Trigger key={tab.value} value={tab.value}>
              {tab.label}
            </Radix.Trigger>
          ))}
        </Radix.List>
        {children}
      </div>
      {tabs.map((tab) => (
        <Radix.Content key={tab.value} value={tab.value} tabIndex={-1}>
          {tab.content}
        </Radix.Content>
      ))}
    </Radix.Root>
  )
}
