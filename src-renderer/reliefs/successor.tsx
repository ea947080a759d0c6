import { Folder } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Candidate } from '../../src-main/relief/candidates.ts'
import type { SuccessorChoice, SuccessorRoute } from '../../src-main/team/relief-types.ts'
import {
  agentName,
  Button,
  Checkbox,
  desktop,
  type Option,
  RadioChoice,
  roomText,
  SavedInput,
  Section,
  Select,
  shortPath,
  useQuery,
} from '../kit/index.ts'
import { AccessField, LaunchSettingsForm, type ReviewData } from './launch-settings.tsx'
import { SetUpButton } from './parts.tsx'

export function successorLabel({ successor: { route, agent, profile, model }, options }: ReviewData): string {
  const how = { new: model ?? 'new session', clear: 'after /clear', running: 'already there', resume: 'resumed here' }
  const label = options.profiles.find((one) => one.profile === profile.name)?.label ?? agentName(agent)
  return `${label} · ${agent === 'command' ? 'command profile' : how[route]}`
}

function candidateOption({ profile, label, installed, limit, quota }: Candidate): Option<string> {
  const state = installed || limit ? roomText({ limit, quota }) : 'not installed'
  return { value: profile, label: state ? `${label}, ${state}` : label }
}

interface FieldsProps {
  review: ReviewData
  choice: SuccessorChoice
  /** For a group, whose members each keep what the choice leaves open. */
  several?: boolean
  onChange(choice: SuccessorChoice): void
}

/** How much of the conversation moves. In a group, each request keeps its own default until the person chooses. */
function CarryField({ review: { carry, options }, choice, several, onChange }: FieldsProps): ReactNode {
  const carries: Option<NonNullable<SuccessorChoice['carry']> | ''>[] = [
    ...(several ? [{ value: '', label: 'As much as suits each' } as const] : []),
    ...(options.whole ? [{ value: 'whole', label: 'The whole session' } as const] : []),
    { value: 'packet', label: 'The conversation, as a packet' },
    { value: 'words', label: 'Only your words' },
  ]
  return (
    <Select
      aria-label="Carry"
      value={choice.carry ?? (several ? '' : carry)}
      options={carries}
      onChange={(next) => onChange({ ...choice, carry: next || undefined, leaveOut: undefined })}
    />
  )
}

/** The profile, model, access and preset of a new session. */
export function NewSessionFields({ review, choice, several, onChange }: FieldsProps): ReactNode {
  const { successor, options } = review
  const profile = choice.profile ?? (several ? '' : successor.profile.name)
  const agentOf = (name: string): string | undefined => options.profiles.find((one) => one.profile === name)?.agent
  const presets = useQuery('presets', {}).data?.filter(({ agent }) => agent === agentOf(profile)) ?? []
  function chooseProfile(next: string): void {
    // A model and settings mean something only to their own agent.
    const kept =
      agentOf(next) === agentOf(profile)
        ? choice
        : { cwd: choice.cwd, continue: choice.continue, access: choice.access, forProject: choice.forProject }
    const { cwd, continue: atOnce } = choice
    onChange({ ...(agentOf(next) === 'command' ? { cwd, continue: atOnce } : kept), profile: next || undefined })
  }
  const picker = (
    <Select
      aria-label="Agent"
      value={profile}
      options={[
        ...(several ? [{ value: '', label: 'Each in its own profile' }] : []),
        ...options.profiles.map(candidateOption),
      ]}
      onChange={chooseProfile}
    />
  )
  // Nothing else can be passed to a command profile.
  if (agentOf(profile) === 'command') return picker
  return (
    <>
      {picker}
      <SavedInput
        aria-label="Model"
        placeholder={several ? 'Model' : 'Its default model'}
        size={15}
        value={choice.model ?? (several ? '' : (successor.model ?? ''))}
        save={(model) => onChange({ ...choice, model: model.trim() || (several ? undefined : '') })}
      />
      <CarryField review={review} choice={choice} several={several} onChange={onChange} />
      <AccessField review={review} choice={choice} onChange={onChange} />
      {presets.length > 0 && (
        <Select
          aria-label="Preset"
          value={choice.preset ?? ''}
          options={[
            { value: '', label: 'Inherited settings' },
            ...presets.map(({ name }) => ({ value: name, label: name })),
          ]}
          onChange={(preset) =>
            onChange({
              ...choice,
              preset: preset || undefined,
              set: undefined,
              access: undefined,
              forProject: undefined,
            })
          }
        />
      )}
    </>
  )
}

export function ContinueAtOnce({ choice, onChange }: Pick<FieldsProps, 'choice' | 'onChange'>): ReactNode {
  return (
    <Checkbox
      label="Continue at once"
      title="Otherwise it says what it understood, and waits for you"
      checked={choice.continue ?? false}
      onChange={(atOnce) => onChange({ ...choice, continue: atOnce })}
    />
  )
}

interface Props extends Omit<FieldsProps, 'several'> {
  /** Whether the session arrived whole, and so can go on itself. */
  resumable: boolean
}

export function SuccessorPicker({ review, resumable, choice, onChange }: Props): ReactNode {
  const { successor, options } = review
  const route = choice.sameTerminal ? 'clear' : choice.to ? 'running' : choice.profile ? 'new' : successor.route
  const choose = (next: SuccessorChoice): void => onChange({ ...next, continue: choice.continue })
  const firstOf: Record<SuccessorRoute, SuccessorChoice> = {
    resume: {},
    new: { profile: successor.profile.name },
    clear: { sameTerminal: true },
    running: { to: options.instances[0]?.id },
  }
  const cannotClear = options.sameTerminalNeedsSetup ? (
    <>
      Needs <SetUpButton variant="link" label="set-up" />, or nothing arrives
    </>
  ) : (
    'Needs a running agent whose /clear Baton follows'
  )
  const routes: Option<SuccessorRoute>[] = [
    { value: 'new', label: 'New session', hint: 'Of any agent' },
    resumable
      ? { value: 'resume', label: 'Same session', hint: 'Resume it on this machine' }
      : {
          value: 'clear',
          label: 'Same terminal',
          hint: options.sameTerminal ? 'You type /clear there' : cannotClear,
          disabled: !options.sameTerminal,
        },
    {
      value: 'running',
      label: 'Another instance',
      hint: options.instances.length > 0 ? 'Gets it at its next turn' : 'None in this project',
      disabled: options.instances.length === 0,
    },
  ]

  async function pickFolder(): Promise<void> {
    const cwd = await desktop('pickFolder', { title: "The successor's folder", defaultPath: successor.cwd })
    if (cwd) onChange({ ...choice, cwd })
  }

  return (
    <Section title="Successor" actions={route !== 'resume' && <ContinueAtOnce choice={choice} onChange={onChange} />}>
      <RadioChoice
        across
        label="Kind of successor"
        value={route}
        options={routes}
        onChange={(to) => choose(firstOf[to])}
      />
      {route === 'new' && (
        <>
          <div className="inline wrap successor-options">
            <NewSessionFields review={review} choice={choice} onChange={onChange} />
            <Button icon={Folder} title="Choose another folder" onClick={pickFolder}>
              <span className="truncate">{shortPath(successor.cwd)}</span>
            </Button>
          </div>
          {successor.command ? (
            <p className="muted">
              Runs <code>{successor.command}</code>
            </p>
          ) : (
            <LaunchSettingsForm review={review} choice={choice} onChange={onChange} />
          )}
        </>
      )}
      {route === 'running' && (
        <div className="inline wrap successor-options">
          <Select
            aria-label="Instance"
            value={choice.to ?? successor.id}
            options={options.instances.map(({ id, agent, state }) => ({
              value: id,
              label: `${id} (${agentName(agent)}, ${state})`,
            }))}
            onChange={(to) => choose({ to })}
          />
        </div>
      )}
    </Section>
  )
}
