import { CircleCheck, FilePen, FilePlus, Link, Plug, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import type { AgentId } from '../../src-main/agents/agent.ts'
import type { HealthCheck } from '../../src-main/setup/machine-checks.ts'
import {
  about,
  agentName,
  Button,
  Checkbox,
  call,
  IconButton,
  Loaded,
  Notice,
  navigate,
  Row,
  Rows,
  Section,
  shortPath,
  toast,
  useQuery,
  useScreen,
} from '../kit/index.ts'
import { Leaving } from './leave.tsx'

/** Offered once there is a session to show, and until the person answers. */
export function SetupOffer(): ReactNode {
  const screen = useScreen()
  const due = useQuery('settings', {}).data?.setupOffered === false
  const any = useQuery('sessions', due ? { limit: 200, cached: true } : null).data?.length
  const lacking = useQuery('setup', any ? { dryRun: true } : null, { live: false }).data?.changes
  const present = useQuery('setup', any ? { dryRun: true, undo: true } : null, { live: false }).data?.changes
  const untouched = Boolean(lacking?.length) && present?.length === 0
  if (!due || !untouched || screen === 'settings') return null
  return (
    <Notice
      tone="accent"
      icon={Plug}
      actions={
        <>
          <Button onClick={() => navigate({ screen: 'settings', id: 'agents' })}>See what changes</Button>
          <IconButton icon={X} label="Do not set up now" onClick={() => call('settings', { setupOffered: true })} />
        </>
      }
    >
      You can hand over any session now. Set Baton up inside your agents, and claims will block their edits too.
    </Notice>
  )
}

export function Agents(): ReactNode {
  const doctor = useQuery('doctor', {}, { live: false })
  return (
    <>
      <p className="muted">
        Baton reads every agent's sessions without set-up. With it, claims block edits, a replaced instance is fenced,
        and agents can claim, write notes and message each other. Each file is backed up, and only Baton's entries
        change.
      </p>
      {about.agents.map(({ id }) => (
        <AgentSetup
          key={id}
          agent={id}
          // Where the agent has several profiles, each has a check of its own.
          check={doctor.data?.checks.find((check) => check.agent === id && check.level !== 'ok')}
          onChange={doctor.reload}
        />
      ))}
      <Leaving />
    </>
  )
}

function AgentSetup({ agent, check, onChange }: { agent: AgentId; check?: HealthCheck; onChange(): void }): ReactNode {
  const name = agentName(agent)
  const [allowTools, setAllowTools] = useState(true)
  const [statusLine, setStatusLine] = useState(true)
  const plan = useQuery('setup', { agent: [agent], allowTools, statusLine, dryRun: true })
  const installed = useQuery('setup', { agent: [agent], dryRun: true, undo: true }).data?.changes ?? []
  const lacking = plan.data?.changes ?? []
  const obstacle = plan.data && lacking.length === 0 && check?.level !== 'ok' && check

  async function apply(undo: boolean, fingerprint?: string): Promise<void> {
    await call('setup', { agent: [agent], undo, allowTools, statusLine, fingerprint, yes: true })
    await call('settings', { setupOffered: true })
    onChange()
    toast(undo ? `Removed Baton from ${name}` : `${name} is set up for new sessions`, { undo: () => apply(!undo) })
  }

  return (
    <Section
      title={name}
      hint={plan.data && (lacking.length === 0 ? 'Set up' : installed.length > 0 ? 'Partly set up' : 'Not set up')}
      actions={
        <>
          {installed.length > 0 && <Button onClick={() => apply(true)}>Remove from {name}</Button>}
          {(lacking.length > 0 || (obstacle && obstacle.level === 'problem')) && (
            <Button variant="primary" onClick={() => apply(false, plan.data?.fingerprint)}>
              Set up {name}
            </Button>
          )}
        </>
      }
    >
      {obstacle && <Notice tone="warn">{obstacle.message}</Notice>}
      {lacking.map(
        ({ file, linkedTo }) =>
          linkedTo && (
            <Notice key={file} tone="warn" icon={Link}>
              {`${shortPath(file)} is a link to ${shortPath(linkedTo)}, which is what changes. Baton's entries name a path of this machine, so keep them out of dotfiles that you share.`}
            </Notice>
          ),
      )}
      {(!allowTools || lacking.some(({ offers }) => offers.includes('allowTools'))) && (
        <Checkbox label="Allow Baton's tools that change no files" checked={allowTools} onChange={setAllowTools} />
      )}
      {(!statusLine || lacking.some(({ offers }) => offers.includes('statusLine'))) && (
        <Checkbox label="Read the allowance from its status line" checked={statusLine} onChange={setStatusLine} />
      )}
      <Loaded query={plan}>
        {({ changes }) => (
          <Rows>
            {changes.map(({ part, file, action, detail }) => (
              <Row
                key={part + file}
                icon={action === 'create' ? FilePlus : FilePen}
                title={<code>{shortPath(file)}</code>}
                detail={`Baton's ${part}: ${detail.replaceAll(about.home, '~')}`}
              >
                Will be {action}d
              </Row>
            ))}
            {installed
              .filter(({ file }) => !changes.some((change) => change.file === file))
              .map(({ part, file }) => (
                <Row key={part + file} icon={CircleCheck} tone="good" title={<code>{shortPath(file)}</code>}>
                  Baton's {part}
                </Row>
              ))}
          </Rows>
        )}
      </Loaded>
    </Section>
  )
}
