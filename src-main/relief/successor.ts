import type { AgentId } from '../agents/agent.ts'
import { isCommand } from '../agents/command.ts'
import { agents, anyAgentName } from '../agents/index.ts'
import { currentProfile, listProfiles, type Profile, profileAt, profileNamed } from '../agents/profiles.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { SessionRecord } from '../record/record.ts'
import type { Store } from '../store/store.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import {
  describeTakeover,
  endOfChain,
  findInstance,
  findSessionInstance,
  getInstance,
  type Instance,
  newInstanceId,
} from '../team/instances.ts'
import { createStatusReader, type InstanceStatus } from '../team/leases.ts'
import { stemOfId } from '../team/membership.ts'
import type { Relief, SuccessorChoice, SuccessorRoute } from '../team/relief-types.ts'
import { findReliefs } from '../team/reliefs.ts'
import { findKnownSession, findSessionProfile } from '../team/sessions.ts'
import { type ChosenSettings, chooseSettings } from './chosen-settings.ts'
import { describeCommand, listCommandWarnings, refuseSettings } from './command.ts'
import { getPreset } from './presets.ts'
import type { SessionSettings } from './session-settings.ts'
import { settingsText } from './successor-settings.ts'

/** Who an approval would give the work to. */
export interface Successor extends ChosenSettings {
  route: SuccessorRoute
  id: string
  agent: AgentId
  profile: Profile
  cwd: string
  /** A terminal has its session open, so only a hook can bring the packet, in its short form. */
  isOpen: boolean
  /** Null: the agent's own default. */
  model: string | null
  /** Whether the successor goes on at once, or says what it understood and waits. */
  continue: boolean
  /** The command line of a command profile. */
  command?: string
}

export const canClear = ({ agent }: Instance, { pid }: InstanceStatus): boolean =>
  agents[agent].clearsInPlace === true && pid !== null

export function findInstanceProfile(
  store: Store,
  { id, agent, session }: Instance,
  profiles = listProfiles(store.machine),
): Profile {
  const known = session ? findKnownSession(store, session) : undefined
  if (known?.file || known?.configFolder) return findSessionProfile(store, known, profiles)
  // A successor that has not started yet belongs to the profile that it is launched in.
  const launched = findReliefs(store, { successor: id }).find(({ profile }) => profile)?.profile
  return launched ? profileAt(store.machine, agent, launched) : currentProfile(store.machine, agent)
}

/** The predecessor's own profile, unless the person chose another profile or agent. */
function chosenProfile(store: Store, predecessor: Instance, { profile, preset, ...choice }: SuccessorChoice): Profile {
  const agent = choice.agent ?? (preset ? getPreset(store, preset).agent : undefined)
  if (profile === undefined) {
    return agent && agent !== predecessor.agent
      ? currentProfile(store.machine, agent)
      : findInstanceProfile(store, predecessor)
  }
  const named = profileNamed(store.machine, profile)
  if (agent && agent !== named.agent) {
    throw new UsageError(`${named.name} is a profile of ${agents[named.agent].name}, not of ${agents[agent].name}.`)
  }
  return named
}

function running(
  store: Store,
  predecessor: Instance,
  id: string,
): Pick<Successor, 'id' | 'agent' | 'profile' | 'cwd' | 'isOpen'> {
  const instance = getInstance(store, id)
  const { agent, cwd, project, session, state } = instance
  const fault =
    (id === predecessor.id && 'it cannot succeed itself') ||
    (project !== predecessor.project && 'it works in another project') ||
    (state === 'replaced' && endOfChain(store, instance).id !== predecessor.id && describeTakeover(store, instance)) ||
    ((!session || state === 'starting') && 'it has not started')
  if (fault) throw new Refusal('bad-successor', `${id} cannot take over: ${fault}.`)
  const isOpen = isRunning(createStatusReader(store)(instance))
  return { id, agent, profile: findInstanceProfile(store, instance), cwd, isOpen }
}

export const namesNewSession = ({ agent, profile, cwd, model, access, preset, set }: SuccessorChoice): boolean =>
  [agent, profile, cwd, model, access, preset, set].some((given) => given !== undefined)

export function routeOf(relief: Relief, choice: SuccessorChoice): SuccessorRoute {
  const { to, sameTerminal } = choice
  const isNew = namesNewSession(choice)
  if ([isNew, to !== undefined, sameTerminal].filter(Boolean).length > 1) {
    throw new UsageError(
      'Choose one successor: a new session (--agent, --profile, --cwd, --model, --access, --preset, --set), --to, or --same-terminal.',
    )
  }
  if (isNew) return 'new'
  if (sameTerminal) return 'clear'
  if (to ?? relief.successor) return 'running'
  return relief.arrival?.installed ? 'resume' : 'new'
}

export async function resolveSuccessor(
  store: Store,
  relief: Relief,
  choice: SuccessorChoice,
  {
    instance,
    status,
    record,
    before,
  }: { instance: Instance; status: InstanceStatus; record: SessionRecord; before: SessionSettings },
): Promise<Successor> {
  const route = routeOf(relief, choice)
  const plain = {
    route,
    isOpen: route === 'clear',
    model: null,
    settings: {},
    access: null,
    warnings: [],
    continue: choice.continue ?? false,
  }
  if (route === 'running') return { ...plain, ...running(store, instance, (choice.to ?? relief.successor) as string) }
  const profile = chosenProfile(store, instance, choice)
  const { agent } = profile
  if (route === 'resume') return { ...plain, id: instance.id, agent, profile, cwd: instance.cwd }
  if (route === 'clear' && !canClear(instance, status)) {
    const why = agents[instance.agent].clearsInPlace ? 'is not running' : `runs in ${agents[instance.agent].name}`
    const able = anyAgentName(({ clearsInPlace }) => clearsInPlace)
    throw new Refusal('bad-successor', `The /clear route needs a running ${able}, and ${instance.id} ${why}.`)
  }
  // Taken from the relief's id, so that the packet under review is the one that is sent.
  const stem = isCommand(profile) ? profile.name : stemOfId(instance.member, agent)
  const id = `${stem}#${relief.id.slice(0, 4)}`
  const cwd = choice.cwd ?? instance.cwd
  refuseSettings(profile, choice)
  const source = { profile: findInstanceProfile(store, instance), cwd: instance.cwd }
  return {
    ...plain,
    id: findInstance(store, id) ? newInstanceId(store, stem) : id,
    agent,
    profile,
    cwd,
    model: (choice.model ?? (agent === instance.agent ? record.model : null)) || null,
    ...(isCommand(profile)
      ? { command: describeCommand(store.machine, profile), warnings: listCommandWarnings(store.machine, profile) }
      : route === 'new' && (await chooseSettings(store, instance, before, [source, { profile, cwd }], choice))),
  }
}

export function describeSuccessor({ route, id, agent, profile, cwd, model, settings, command }: Successor): string {
  if (command) return `${profile.name} (${command}) in ${cwd}`
  const text = settingsText({ agent, settings })
  const elsewhere = profile.selector === null ? '' : `, with the profile ${profile.name}`
  return {
    new: `a new ${agents[agent].name} session${model ? ` (${model})` : ''} in ${cwd}${elsewhere}${text && ` (${text})`}`,
    clear: 'the same terminal, after /clear',
    running: `${id}, an instance that is already there`,
    resume: `the same session, resumed in ${cwd}`,
  }[route]
}

/** The instance that would give the work back to this relief's predecessor, or else why none can. */
export function findNextHolder(store: Store, relief: Relief): Instance | string {
  const original = getInstance(store, relief.predecessor)
  const holder = endOfChain(store, original)
  if (original.state !== 'replaced') return `${original.id} has its work already.`
  if (holder.state === 'replaced') return `The work of ${original.id} is on another device.`
  if (!original.session) return `${original.id} never started.`
  const joinedAs = findSessionInstance(store, original.session)?.id
  return joinedAs === original.id ? holder : `The session of ${original.id} has joined again, as ${joinedAs}.`
}
