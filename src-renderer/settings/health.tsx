import { CircleAlert, CircleCheck, CircleDashed, RefreshCw } from 'lucide-react'
import type { ReactNode } from 'react'
import { about, Button, call, Loaded, Row, Rows, Section, useQuery } from '../kit/index.ts'

const levels = {
  ok: { icon: CircleCheck, tone: 'good', label: 'Fine' },
  todo: { icon: CircleDashed, tone: 'warn', label: 'To do' },
  problem: { icon: CircleAlert, tone: 'bad', label: 'Problem' },
} as const

export function Health(): ReactNode {
  return (
    <>
      <Checks />
      <small>Baton {about.version}</small>
    </>
  )
}

function Checks(): ReactNode {
  const doctor = useQuery('doctor', {}, { live: false })
  const check = (clear: boolean): unknown => call('doctor', { clear }).then(doctor.reload)
  return (
    <Section
      title="Checks"
      actions={
        <>
          {doctor.data?.ok === false && <Button onClick={() => check(true)}>Dismiss past failures</Button>}
          <Button icon={RefreshCw} onClick={() => check(false)}>
            Check again
          </Button>
        </>
      }
    >
      <Loaded query={doctor} label="Checking…">
        {({ checks }) => (
          <Rows>
            {checks.map(({ name, level, message }) => (
              <Row
                key={name + message}
                {...levels[level]}
                title={name}
                detail={<span className="prose">{message}</span>}
              >
                {levels[level].label}
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Section>
  )
}
