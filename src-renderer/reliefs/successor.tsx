import { Folder } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Route, Choice as SuccessorChoice } from '../../src-main/relief/reliefs.ts'
import type { ReliefView } from '../../src-main/relief/view.ts'
import {
  agentName,
  Button,
  Checkbox,
  Choice,
  desktop,
  type Option,
  SavedInput,
  Section,
  Select,
  shortPath,
} from '../kit/index.ts'

export type Review = NonNullable<ReliefView['review']>

export function describeSuccessor({ route, agent, model }: Review['successor']): string {
  const how = { new: model ?? 'new session', clear: 'after /clear', running: 'already there', resume: 'resumed here' }
  return `${agentName(agent)} · ${how[route]}`
}

interface Props {
  review: Review
  /** Whether the session arrived whole, and so can go on itself. */
  resumable: boolean
  choice: SuccessorChoice
  onChange(choice: SuccessorChoice): void
}

export function SuccessorPicker({ review: { successor, options }, resumable, choice, onChange }: Props): ReactNode {
  const route = choice.sameTerminal ? 'clear' : choice.to ? 'running' : choice.agent ? 'new' : successor.route
  const choose = (next: SuccessorChoice): void => onChange({ ...next, continue: choice.continue })
  const firstOf: Record<Route, SuccessorChoice> = {
    resume: {},
    new: { agent: successor.agent },
    clear: { sameTerminal: true },
    running: { to: options.instances[0]?.id },
  }
  const routes: Option<Route>[] = [
    { value: 'new', label: 'New session', hint: 'Of any agent' },
    resumable
      ? { value: 'resume', label: 'Same session', hint: 'Resume it on this machine' }
      : {
          value: 'clear',
          label: 'Same terminal',
          hint: options.sameTerminal ? 'You type /clear there' : 'Needs a running agent whose /clear Baton follows',
          disabled: !options.sameTerminal,
        },
    {
      value: 'running',
      label: 'Another instance',
      hint: options.instances.length > 0 ? 'Gets it at its next turn' : 'None in this project',
      disabled: options.instances.length === 0,
    },
  ]
  const agent = choice.agent ?? successor.agent

  async function pickFolder(): Promise<void> {
    const cwd = await desktop('pickFolder', { title: "The successor's folder", defaultPath: successor.cwd })
    if (cwd) choose({ ...choice, agent, cwd })
  }

  return (
    <Section
      title="Successor"
      actions={
        route !== 'resume' && (
          <Checkbox
            label="Continue at once"
            title="Otherwise it says what it understood, and waits for you"
            checked={choice.continue ?? false}
            onChange={(atOnce) => onChange({ ...choice, continue: atOnce })}
          />
        )
      }
    >
      <Choice across label="Kind of successor" value={route} options={routes} onChange={(to) => choose(firstOf[to])} />
      {(route === 'new' || route === 'running') && (
        <div className="inline wrap successor-options">
          {route === 'new' && (
            <>
              <Select
                aria-label="Agent"
                value={agent}
                options={options.agents.map(({ id, name }) => ({ value: id, label: name }))}
                onChange={(agent) => choose({ agent, cwd: choice.cwd })}
              />
              <SavedInput
                aria-label="Model"
                placeholder="Its default model"
                size={15}
                value={successor.model ?? ''}
                save={(model) => choose({ agent, cwd: choice.cwd, model: model.trim() || undefined })}
              />
              <Button icon={Folder} title="Choose another folder" onClick={pickFolder}>
                <span className="truncate">{shortPath(successor.cwd)}</span>
              </Button>
            </>
          )}
          {route === 'running' && (
            <Select
              aria-label="Instance"
              value={choice.to ?? successor.id}
              options={options.instances.map(({ id, agent, state }) => ({
                value: id,
                label: `${id} (${agentName(agent)}, ${state})`,
              }))}
              onChange={(to) => choose({ to })}
            />
          )}
        </div>
      )}
    </Section>
  )
}
