import { ArrowUpRight, Bot, Circle, CircleCheck, CircleDot, FilePen, GitBranch } from 'lucide-react'
import { type ReactNode, useEffect } from 'react'
import type { Session } from '../../src-main/catalog/session.ts'
import type { Command, GitState } from '../../src-main/record/record.ts'
import type { InstanceSummary } from '../../src-main/team/status.ts'
import type { Brief } from '../../src-main/views/brief.ts'
import {
  Badge,
  Button,
  clock,
  Facts,
  formatCount,
  IconButton,
  Loaded,
  Markdown,
  Notice,
  navigate,
  openSession,
  Page,
  Prose,
  Row,
  Rows,
  Section,
  shortPath,
  Time,
  tokens,
  useAgentLabel,
  useQuery,
  useSettled,
} from '../kit/index.ts'
import { resetText } from '../reliefs/causes.ts'
import { ContextGauge } from '../team/status.tsx'
import { Waiting } from '../team/waiting.tsx'
import { ContextPicture } from './context-picture.tsx'
import { LocationNotice } from './keeping.tsx'
import { instructionKinds, outcomes, unsureSenders } from './marks.tsx'

export function BriefPage({ session, instance }: { session: Session; instance?: InstanceSummary }): ReactNode {
  return (
    <Loaded query={useQuery('brief', { session: session.id })} label="Reading the session…">
      {(brief) => (
        <Page label="Brief">
          <Waiting session={session.id} />
          <LocationNotice {...brief} />
          <Troubles brief={brief} />
          <About brief={brief} session={session} instance={instance} />
          <Instructions brief={brief} />
          <UnsurePrompts brief={brief} />
          <Progress brief={brief} />
          <Context brief={brief} instance={instance} />
          <Files brief={brief} git={brief.git} />
          <Work brief={brief} />
        </Page>
      )}
    </Loaded>
  )
}

function Open({ session, at }: { session: string; at: string }): ReactNode {
  return <IconButton icon={ArrowUpRight} label="Show in the transcript" onClick={() => openSession(session, at)} />
}

function Troubles({ brief: { ending, skippedLines } }: { brief: Brief }): ReactNode {
  const { kind, message, resetsAt } = ending
  return (
    <>
      {kind === 'usage-limit' && (
        <Notice tone="warn" title="It stopped at a usage limit">
          {resetsAt ? resetText(resetsAt) : message}
        </Notice>
      )}
      {(kind === 'error' || kind === 'throttled') && (
        <Notice tone="warn" title={kind === 'error' ? 'It stopped on an error' : 'It was throttled'}>
          {message}
        </Notice>
      )}
      {skippedLines > 0 && (
        <Notice tone="warn">{formatCount(skippedLines, 'line')} of the transcript could not be read.</Notice>
      )}
    </>
  )
}

function About({
  brief,
  session,
  instance,
}: {
  brief: Brief
  session: Session
  instance?: InstanceSummary
}): ReactNode {
  const { model, cwd, branch, startedAt } = brief
  const agent = useAgentLabel(session)
  const { quota, updatedAt } = session
  return (
    <Facts
      facts={{
        Agent: [agent, model, quota && `${Math.round(quota.usedPercent)}% of its allowance used`]
          .filter(Boolean)
          .join(' · '),
        Folder: (
          <span className="inline wrap">
            {shortPath(cwd)}
            {branch && <Badge icon={GitBranch}>{branch}</Badge>}
          </span>
        ),
        Instance: instance && (
          <Button variant="link" onClick={() => navigate({ screen: 'team', id: instance.id })}>
            {instance.id}
          </Button>
        ),
        Active: (
          <>
            <Time at={updatedAt} />
            {startedAt && <span className="muted">, since {clock(startedAt)}</span>}
          </>
        ),
      }}
    />
  )
}

function Instructions({ brief: { id, instructions } }: { brief: Brief }): ReactNode {
  return (
    <Section title="Your instructions" hint={instructions.length || 'None'}>
      {instructions.length > 0 && (
        <Rows limit={9}>
          {instructions.map(({ text, kind, ref, question, inheritedFrom, unseen }) => (
            <Row
              key={ref}
              title={kind === 'plan' ? <Markdown>{text}</Markdown> : <Prose mono={kind === 'shell'}>{text}</Prose>}
              detail={question && `It had asked: ${question}`}
            >
              {inheritedFrom && <Badge title={`Said in session ${inheritedFrom}`}>Before the fork</Badge>}
              {unseen && <Badge title="It was still in the agent's queue">Not seen by the agent</Badge>}
              {instructionKinds[kind] && <Badge>{instructionKinds[kind]}</Badge>}
              <Open session={id} at={ref} />
            </Row>
          ))}
        </Rows>
      )}
    </Section>
  )
}

function UnsurePrompts({ brief: { id, unsure } }: { brief: Brief }): ReactNode {
  if (unsure.length === 0) return null
  return (
    <Section title="Prompts that may not be yours" hint={unsure.length}>
      <Rows limit={4}>
        {unsure.map(({ text, source, ref }) => (
          <Row key={ref} title={<Prose>{text}</Prose>}>
            <Badge>{unsureSenders[source]}</Badge>
            <Open session={id} at={ref} />
          </Row>
        ))}
      </Rows>
    </Section>
  )
}

const todoMarks = {
  completed: { icon: CircleCheck, tone: 'good', label: 'Done' },
  in_progress: { icon: CircleDot, tone: 'accent', label: 'In progress' },
  pending: { icon: Circle, tone: 'neutral', label: 'To do' },
} as const

function Progress({ brief: { id, lastReply, todos, checks } }: { brief: Brief }): ReactNode {
  if (!lastReply && todos.length + checks.length === 0) return null
  return (
    <Section title="Where it stands">
      <Rows>
        {lastReply && (
          <Row icon={Bot} title={<Markdown>{lastReply.text}</Markdown>}>
            Last reply
            <Open session={id} at={lastReply.ref} />
          </Row>
        )}
        {checks
          .filter(({ superseded }) => !superseded)
          .map((check) => (
            <CommandRow key={`${check.folder} ${check.step}`} session={id} command={{ ...check, command: check.step }}>
              {check.folder && <span>in {check.folder}</span>}
              {check.editedSince.length > 0 && (
                <Badge tone="warn" title={check.editedSince.join('\n')}>
                  {formatCount(check.editedSince.length, 'file')} edited since
                </Badge>
              )}
              {check.editedSince.length === 0 && check.possiblyChangedBy && (
                <Badge tone="warn" title={`Ran later: ${check.possiblyChangedBy}`}>
                  Possibly stale
                </Badge>
              )}
            </CommandRow>
          ))}
        {todos.map(({ text, status }) => (
          <Row key={text} {...todoMarks[status]} title={text}>
            {todoMarks[status].label}
          </Row>
        ))}
      </Rows>
    </Section>
  )
}

function CommandRow({
  session,
  command,
  children,
}: {
  session: string
  command: Command
  children?: ReactNode
}): ReactNode {
  const outcome = outcomes[command.outcome]
  return (
    <Row {...outcome} title={<div className="mono truncate">{command.command}</div>}>
      {children}
      {outcome.label}
      <Open session={session} at={command.ref} />
    </Row>
  )
}

function Context({ brief, instance }: { brief: Brief; instance?: InstanceSummary }): ReactNode {
  const { id, contextTokens, compactions } = brief
  const { data: points = [], reload } = useQuery('context', { session: id }, { live: false })
  // It costs a pass over the whole session, so it waits for a pause in the work.
  const settled = useSettled(`${contextTokens} ${compactions}`, 1500)
  // biome-ignore lint/correctness/useExhaustiveDependencies: it says that there is more to draw
  useEffect(reload, [settled])
  if (points.length < 3) return null
  const now = contextTokens === null ? 'Unknown' : `${tokens(contextTokens)} tokens`
  return (
    <Section
      title="Context"
      hint={`${now} now, ${formatCount(compactions, 'compaction')}`}
      actions={<ContextGauge context={instance?.context} />}
    >
      <ContextPicture
        points={points}
        limit={instance?.context?.compactsAt ?? null}
        onOpen={(ref) => openSession(id, ref)}
      />
    </Section>
  )
}

function Files({
  brief: { id, filesChanged, filesChangedByShell },
  git: { dirty },
}: {
  brief: Brief
  git: GitState
}): ReactNode {
  const [own, recorded] = [new Set(dirty.own), new Set([...filesChanged, ...filesChangedByShell])]
  const row = (path: string, state: ReactNode): ReactNode => (
    <Row key={path} icon={FilePen} title={<code>{path}</code>}>
      {state}
      {recorded.has(path) && (
        <IconButton
          icon={ArrowUpRight}
          label="Show its changes"
          onClick={() => navigate({ screen: 'sessions', id, tab: 'changes', file: path })}
        />
      )}
    </Row>
  )
  const files = [...recorded.union(own)]
  const others = dirty.others.length + dirty.unknown.length
  return (
    <>
      {files.length > 0 && (
        <Section title="Files changed" hint={files.length}>
          <Rows limit={9}>{files.map((path) => row(path, own.has(path) && 'Uncommitted'))}</Rows>
        </Section>
      )}
      {others > 0 && (
        <Section title="Also uncommitted in its folder" hint={others}>
          <Rows limit={6}>
            {dirty.others.map(({ path, session }) =>
              row(
                path,
                <Button variant="link" onClick={() => openSession(session)}>
                  By another session
                </Button>,
              ),
            )}
            {dirty.unknown.map((path) => row(path, 'Author unknown'))}
          </Rows>
        </Section>
      )}
    </>
  )
}

function Work({ brief: { id, commands, subagents } }: { brief: Brief }): ReactNode {
  return (
    <>
      {commands.length > 0 && (
        <Section title="Commands" hint={commands.length}>
          <Rows limit={6}>
            {commands.map((command) => (
              <CommandRow key={command.ref} session={id} command={command} />
            ))}
          </Rows>
        </Section>
      )}
      {subagents.length > 0 && (
        <Section title="Subagents" hint={subagents.length}>
          <Rows limit={6}>
            {subagents.map((subagent) => (
              <Row key={subagent.id} icon={Bot} title={subagent.description ?? subagent.id}>
                {formatCount(subagent.filesChanged.length, 'file')}, {formatCount(subagent.commands.length, 'command')}
                <Open session={id} at={`${subagent.id}:start`} />
              </Row>
            ))}
          </Rows>
        </Section>
      )}
    </>
  )
}
