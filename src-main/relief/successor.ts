import type { AgentId } from '../agents/agent.ts'
import { agents, anyAgentName } from '../agents/index.ts'
import { currentProfile, type Profile, profileNamed } from '../agents/profiles.ts'
import type { Brief } from '../brief/brief.ts'
import type { Store } from '../store/store.ts'
import { Refusal, UsageError } from '../system/errors.ts'
import { endOfChain, findInstance, getInstance, type Instance, newInstanceId, whoTookOver } from '../team/instances.ts'
import { stemOfId } from '../team/members.ts'
import { knownSession, profileOfSession } from '../team/sessions.ts'
import type { Standing } from '../team/standing.ts'
import type { Choice, Relief, Route } from './reliefs.ts'

/** Who an approval would give the work to. */
export interface Successor {
  route: Route
  id: string
  agent: AgentId
  profile: Profile
  cwd: string
  /** Null: the agent's own default. */
  model: string | null
  /** Whether it goes on at once, or says what it understood and waits. */
  continue: boolean
}

export const canClear = ({ agent }: Instance, { pid }: Standing): boolean =>
  agents[agent].clearsInPlace === true && pid !== null

export function profileOfInstance(store: Store, { agent, session }: Instance): Profile {
  const known = session ? knownSession(store, session) : undefined
  return known ? profileOfSession(store, known) : currentProfile(store.machine, agent)
}

/** The predecessor's own profile, unless the person chose another profile or agent. */
function chosenProfile(store: Store, predecessor: Instance, { agent, profile }: Choice): Profile {
  if (profile === undefined) {
    return agent && agent !== predecessor.agent
      ? currentProfile(store.machine, agent)
      : profileOfInstance(store, predecessor)
  }
  const named = profileNamed(store.machine, profile)
  if (agent && agent !== named.agent) {
    throw new UsageError(`${named.name} is a profile of ${agents[named.agent].name}, not of ${agents[agent].name}.`)
  }
  return named
}

function running(store: Store, predecessor: Instance, id: string): Pick<Successor, 'id' | 'agent' | 'profile' | 'cwd'> {
  const instance = getInstance(store, id)
  const { agent, cwd, project, session, state } = instance
  const fault =
    (id === predecessor.id && 'it cannot succeed itself') ||
    (project !== predecessor.project && 'it works in another project') ||
    (state === 'replaced' && endOfChain(store, instance).id !== predecessor.id && whoTookOver(store, instance)) ||
    (!session && 'it has not started')
  if (fault) throw new Refusal('bad-successor', `${id} cannot take over: ${fault}.`)
  return { id, agent, profile: profileOfInstance(store, instance), cwd }
}

function routeOf(relief: Relief, { agent, profile, to, sameTerminal, cwd, model }: Choice): Route {
  const isNew = [agent, profile, cwd, model].some((given) => given !== undefined)
  if ([isNew, to !== undefined, sameTerminal].filter(Boolean).length > 1) {
    throw new UsageError(
      'Choose one successor: a new session (--agent, --profile, --cwd, --model), --to, or --same-terminal.',
    )
  }
  if (isNew) return 'new'
  if (sameTerminal) return 'clear'
  if (to ?? relief.successor) return 'running'
  return relief.arrival?.installed ? 'resume' : 'new'
}

export function successorOf(
  store: Store,
  relief: Relief,
  choice: Choice,
  { instance, standing, brief }: { instance: Instance; standing: Standing; brief: Brief },
): Successor {
  const route = routeOf(relief, choice)
  const plain = { route, model: null, continue: choice.continue ?? false }
  if (route === 'running') return { ...plain, ...running(store, instance, (choice.to ?? relief.successor) as string) }
  const profile = chosenProfile(store, instance, choice)
  const { agent } = profile
  if (route === 'resume') return { ...plain, id: instance.id, agent, profile, cwd: instance.cwd }
  if (route === 'clear' && !canClear(instance, standing)) {
    const why = agents[instance.agent].clearsInPlace ? 'is not running' : `runs in ${agents[instance.agent].name}`
    const able = anyAgentName(({ clearsInPlace }) => clearsInPlace)
    throw new Refusal('bad-successor', `The /clear route needs a running ${able}, and ${instance.id} ${why}.`)
  }
  // Taken from the relief's id, so that the packet under review is the one that is sent.
  const stem = stemOfId(instance.member, agent)
  const id = `${stem}#${relief.id.slice(0, 4)}`
  return {
    ...plain,
    id: findInstance(store, id) ? newInstanceId(store, stem) : id,
    agent,
    profile,
    cwd: choice.cwd ?? instance.cwd,
    model: choice.model ?? (agent === instance.agent ? brief.model : null),
  }
}

export function describeSuccessor({ route, id, agent, profile, cwd, model }: Successor): string {
  const elsewhere = profile.selector === null ? '' : `, with the profile ${profile.name}`
  return {
    new: `a new ${agents[agent].name} session${model ? ` (${model})` : ''} in ${cwd}${elsewhere}`,
    clear: 'the same terminal, after /clear',
    running: `${id}, an instance that is already there`,
    resume: `the same session, resumed in ${cwd}`,
  }[route]
}
