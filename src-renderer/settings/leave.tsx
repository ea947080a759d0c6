import { Database, FilePen, LogIn } from 'lucide-react'
import type { ReactNode } from 'react'
import type { ResultOf } from '../../src-main/api/operations.ts'
import {
  agentName,
  Button,
  CallError,
  call,
  Dialog,
  Loaded,
  Notice,
  openDialog,
  Row,
  Rows,
  Section,
  shortPath,
  useQuery,
} from '../kit/index.ts'
import { withCode } from '../kit/ticks.tsx'

function Report({ report }: { report: ResultOf<'leave'> }): ReactNode {
  const { changes, failures, startsAtLogin, remains, applied } = report
  return (
    <>
      {failures.map((failure) => (
        <Notice key={failure} tone="bad" title="Baton's entries stay in one profile">
          {failure}
        </Notice>
      ))}
      {remains.length > 0 && (
        <Section title="What remains">
          <Rows>
            {remains.map(({ place, what, names }) => (
              <Row
                key={what + place}
                icon={Database}
                title={<span className="prose">{withCode(what)}</span>}
                detail={
                  <>
                    {place && <code>{shortPath(place)}</code>}
                    {names?.map((name) => (
                      <div key={name} className="prose">
                        {name}
                      </div>
                    ))}
                  </>
                }
              />
            ))}
          </Rows>
        </Section>
      )}
      <Section title={applied ? 'Removed' : 'What is removed'}>
        <Rows limit={12}>
          {changes.map(({ agent, part, file, linkedTo }) => (
            <Row
              key={file}
              icon={FilePen}
              title={<code>{shortPath(file)}</code>}
              detail={`${agentName(agent)} · Baton's ${part}${linkedTo ? ` · a link to ${shortPath(linkedTo)}` : ''}`}
            />
          ))}
          {startsAtLogin && <Row icon={LogIn} title="Starting at login" />}
          {changes.length === 0 && <Row title={<span className="muted">Baton has no entries in your agents.</span>} />}
        </Rows>
      </Section>
    </>
  )
}

function LeaveDialog(): ReactNode {
  const query = useQuery('leave', { dryRun: true }, { live: false, keep: false })
  async function run(): Promise<void> {
    const report = await call('leave', { fingerprint: query.data?.fingerprint, yes: true }).catch((error) => {
      if (error instanceof CallError && error.code === 'changed') query.reload()
      throw error
    })
    const title = report.failures.length > 0 ? 'Baton has left some of your agents' : 'Baton has left your agents'
    openDialog(() => (
      <Dialog
        wide
        title={title}
        description="Sessions that are running keep its hooks until they end. You can now quit and uninstall Baton."
      >
        <Report report={report} />
      </Dialog>
    ))
  }
  return (
    <Dialog
      wide
      title="Remove Baton from all agents"
      description="Only Baton's entries change, in every profile. You can set it up again at any time."
      submit={{ label: 'Remove', danger: true, disabled: !query.data && 'What it changes is not known yet.', run }}
    >
      <Loaded query={query}>{(report) => <Report report={report} />}</Loaded>
    </Dialog>
  )
}

export const openLeave = (): void => openDialog(() => <LeaveDialog />)

export function Leaving(): ReactNode {
  return (
    <Section title="Leaving">
      <Rows>
        <Row
          title="Remove Baton from all agents"
          detail="Takes its entries out of every profile, and shows what data remains"
        >
          <Button onClick={openLeave}>Remove…</Button>
        </Row>
      </Rows>
    </Section>
  )
}
