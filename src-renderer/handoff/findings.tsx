import { CircleAlert, CircleCheck, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Checked } from '../../src-main/handoff/commit.ts'
import { Button, Prose, Row, Rows, withCode } from '../kit/index.ts'

/** Goes to the field that a finding is about, or else to the nearest part of the form that holds it. */
function showField(at: string): void {
  const parts = [...document.querySelectorAll<HTMLElement>('.handoff-form [data-at]')]
  const holds = ({ dataset: { at: own = '' } }: HTMLElement): boolean =>
    at === own || /^[.[]/.test(at.startsWith(own) ? at.slice(own.length) : '')
  const [part] = parts.filter(holds).sort((a, b) => (b.dataset.at?.length ?? 0) - (a.dataset.at?.length ?? 0))
  part?.closest('details')?.setAttribute('open', '')
  const field = part?.querySelector('textarea') ?? part
  field?.focus()
  field?.scrollIntoView({ block: 'center' })
}

export function Findings({ checked, project }: { checked: Checked | undefined; project: string | null }): ReactNode {
  return (
    <section className="stack handoff-findings" aria-label="Findings" aria-live="polite">
      <h3>Findings</h3>
      {checked && (
        <Rows>
          {checked.findings.length === 0 && <Row icon={CircleCheck} tone="good" title="Nothing to mend." />}
          {checked.findings.map(({ level, at, message, plain }) => (
            <Row
              key={message}
              {...(level === 'refused' ? { icon: CircleAlert, tone: 'bad' } : { icon: TriangleAlert, tone: 'warn' })}
              title={withCode(plain ?? message)}
              detail={
                <>
                  {level === 'refused' && 'Stops a commit. '}
                  {at && (
                    <Button variant="link" onClick={() => showField(at)}>
                      Go to it
                    </Button>
                  )}
                </>
              }
            />
          ))}
        </Rows>
      )}
      {project && (
        <>
          <h3>This project’s guidance</h3>
          <Prose>{project}</Prose>
        </>
      )}
    </section>
  )
}
