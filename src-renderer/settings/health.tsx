import { CircleAlert, CircleCheck, CircleDashed, RefreshCw, ShieldCheck } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { about, Button, call, Loaded, navigate, Row, Rows, Section, useQuery, withCode } from '../kit/index.ts'

const levels = {
  ok: { icon: CircleCheck, tone: 'good', label: 'Fine' },
  todo: { icon: CircleDashed, tone: 'warn', label: 'To do' },
  problem: { icon: CircleAlert, tone: 'bad', label: 'Problem' },
} as const

export function Health(): ReactNode {
  return (
    <>
      <Checks />
      <Verification />
      <small>Baton {about.version}</small>
    </>
  )
}

function Checks(): ReactNode {
  const doctor = useQuery('doctor', {}, { live: false })
  const recorded = useQuery('problems', {}).data ?? []
  const dismiss = (): unknown => call('doctor', { clear: true }).then(doctor.reload)
  return (
    <Section
      title="Checks"
      actions={
        <>
          {recorded.length > 0 && <Button onClick={dismiss}>Dismiss past failures</Button>}
          <Button icon={RefreshCw} disabled={doctor.asking && 'It is checking.'} onClick={doctor.reload}>
            Check again
          </Button>
        </>
      }
    >
      <Loaded query={doctor} label="Checking…">
        {({ checks }) => (
          <Rows>
            {checks.map(({ name, agent, level, message }) => (
              <Row
                key={name + message}
                {...levels[level]}
                title={name}
                detail={<span className="prose">{withCode(message)}</span>}
              >
                {level !== 'ok' && agent ? (
                  <Button onClick={() => navigate({ screen: 'settings', id: 'agents' })}>Open Agents</Button>
                ) : (
                  levels[level].label
                )}
              </Row>
            ))}
          </Rows>
        )}
      </Loaded>
    </Section>
  )
}

function Verification(): ReactNode {
  const [faults, setFaults] = useState<string[]>()
  async function verify(): Promise<void> {
    setFaults(undefined)
    setFaults((await call('verify', {}, { reads: true })).faults)
  }
  return (
    <Section title="Stored work">
      <Rows>
        <Row title="Verify everything" detail="Reads every checkpoint, and checks the team's state against its rules.">
          <Button icon={ShieldCheck} onClick={verify}>
            Verify
          </Button>
        </Row>
        {faults?.length === 0 && <Row {...levels.ok} title="No fault was found." />}
        {faults?.map((fault) => (
          <Row key={fault} {...levels.problem} title={fault} />
        ))}
      </Rows>
    </Section>
  )
}

/** Failures of work that nobody was watching, such as a checkpoint inside a hook. */
export const useProblemCount = (): number => useQuery('problems', {}).data?.length ?? 0
