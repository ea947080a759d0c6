import type { LucideIcon } from 'lucide-react'
import { type ReactNode, useEffect, useRef } from 'react'
import type { ReviewView } from '../../src-main/relief/review-view.ts'
import { type Action, ActionButton, Button, Notice, navigate, Page, useFocusPlace } from '../kit/index.ts'

interface SheetProps {
  /** Where the work is, such as its project and agent. */
  place: string
  /** What else can be done, at the top. */
  actions?: ReactNode
  title: string
  icon: LucideIcon
  why: ReactNode
  /** Names the page for a screen reader. */
  label?: string
  /** The warnings, one sentence on what the main button does, and that button. They stay in sight. */
  decision?: ReactNode
  children?: ReactNode
}

/** The frame of all that the inbox opens. It takes the focus, unless the person is moving through the list. */
export function Sheet(props: SheetProps): ReactNode {
  const { place, actions, title, icon: Icon, why, label = 'Review', decision, children } = props
  const page = useRef<HTMLElement>(null)
  useEffect(() => {
    if (!document.activeElement?.closest('.list, [role=dialog]'))
      page.current?.focus({ preventScroll: true, focusVisible: false })
  }, [])
  return (
    <div className="pane sheet">
      <div className="pane-head">
        <span className="grow truncate muted">{place}</span>
        {actions}
      </div>
      <Page ref={page} label={label}>
        <header>
          <h2>{title}</h2>
          <p>
            <Icon />
            <span>{why}</span>
          </p>
        </header>
        {children}
      </Page>
      {decision && (
        <section className="decision" aria-label="Decision">
          <div className="stack close">{decision}</div>
        </section>
      )}
    </div>
  )
}

/** The end of a decision: what its main button does, other controls, and that button. */
export function Decide({
  says,
  action,
  children,
}: {
  says: ReactNode
  action: Action
  children?: ReactNode
}): ReactNode {
  const button = useRef<HTMLButtonElement>(null)
  useFocusPlace('decision', button)
  return (
    <>
      <p>{says}</p>
      <div className="inline wrap decide">
        {children}
        <ActionButton ref={button} variant="primary" action={action} />
      </div>
    </>
  )
}

export const SetUpButton = (): ReactNode => (
  <Button onClick={() => navigate({ screen: 'settings', id: 'agents' })}>Set up</Button>
)

/** Those that bear on the decision. Remarks are among the options. */
export function Warnings({
  warnings,
  pickFolder,
}: Pick<ReviewView, 'warnings'> & { pickFolder?(): unknown }): ReactNode {
  const remedies: Record<string, ReactNode> = {
    unfenced: <SetUpButton />,
    unreachable: <SetUpButton />,
    'no-folder': pickFolder && <Button onClick={pickFolder}>Choose…</Button>,
  }
  return warnings
    .filter(({ remark }) => !remark)
    .map(({ code, plain }) => (
      <Notice key={plain} tone="warn" actions={remedies[code]}>
        {plain}
      </Notice>
    ))
}
