import { existsSync } from 'node:fs'
import { listCommandNames } from '../agents/command.ts'
import { findHookObstacle } from '../agents/hook-obstacle.ts'
import { agents, findAgentNamed } from '../agents/index.ts'
import type { Access } from '../agents/launch-settings.ts'
import { currentProfile, listProfiles, type Profile, profileLabel, profileNamed } from '../agents/profiles.ts'
import type { Baton } from '../catalog/baton.ts'
import { isRunning } from '../catalog/liveness.ts'
import type { Session } from '../catalog/session.ts'
import { listCandidates } from '../relief/candidates.ts'
import { readLaunchSettings, recordProcessSettings } from '../relief/session-settings.ts'
import { inheritSettings } from '../relief/successor-settings.ts'
import { submitsPrompt } from '../relief/warnings.ts'
import { readSettings } from '../store/settings.ts'
import { UsageError } from '../system/errors.ts'
import { findProgram } from '../system/installed.ts'
import type { Machine } from '../system/machine.ts'
import { terminalsFor } from '../system/terminal.ts'
import { count } from '../system/text.ts'
import { day, hour, minute } from '../system/time.ts'
import { locateFolder } from '../system/worktree.ts'
import { shortId } from '../team/ids.ts'
import { ensureProject } from '../team/projects.ts'
import { chooseAccess, maxHops } from './move.ts'
import { listOrders, type Order } from './orders.ts'

export interface Terms {
  targets: string[]
  /** A folder of the project. Null for all projects. */
  folder: string | null
  access?: Access
  handBack: boolean
  /** Such as `8h`. */
  duration?: string
}

/** What the person is shown before they give an order. */
export interface OrderPreview {
  order: Order
  profiles: Profile[]
  /** For each target: what its successor may do, and whether it would stop to ask. */
  targets: { label: string; access: string }[]
  /** What could keep the work from going on with nobody there. */
  warnings: string[]
  notes: string[]
}

const units: Record<string, number> = { s: 1000, m: minute, h: hour, d: day, w: 7 * day }

function parseDuration(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,4}(?:\.\d+)?)([smhdw])$/.exec(text) ?? []
  const length = Math.round(Number(amount) * (units[unit] ?? 0))
  if (!(length > 0)) throw new UsageError(`"${text}" is no duration. Give one such as 90m, 8h, 3d or 1w.`)
  return length
}

/** An agent stands for the profile that is selected now, since whichever process carries the order out may select another. */
function resolveProfiles(machine: Machine, targets: string[]): Profile[] {
  const profiles = targets.map((target) => {
    if (target === 'fresh')
      throw new UsageError('A fresh session has the same usage limit. Name a profile or an agent.')
    if (listCommandNames(machine).some((name) => name.toLowerCase() === target.toLowerCase()))
      throw new UsageError(
        `${target} is a command profile. Baton can neither limit nor follow it, so no order starts it.`,
      )
    const agent = findAgentNamed(target)
    const isProfile = listProfiles(machine).some(({ name }) => name === target)
    return agent && !isProfile ? currentProfile(machine, agent) : profileNamed(machine, target)
  })
  const twice = profiles.find(({ name }, index) => profiles.findIndex((one) => one.name === name) < index)
  if (twice) throw new UsageError(`${twice.name} is named twice.`)
  return profiles
}

/** The sessions that show what successors would inherit: those at work, or else the latest. */
function findExamples({ catalog, machine }: Baton, folder: string | null): Session[] {
  const root = folder && locateFolder(machine, folder).root
  const covered = catalog
    .list({ limit: 100 })
    .filter(({ headless, profile, cwd }) => !headless && profile && (!root || locateFolder(machine, cwd).root === root))
  const running = covered.filter(isRunning)
  return running.length > 0 ? running : covered.slice(0, 1)
}

const accessTexts: Record<Access | 'own', string> = {
  read: 'may only plan, so it would stop before any change',
  ask: 'would stop to ask before it changes anything',
  edit: "may edit the project's files, and would stop to ask for anything more",
  all: 'may do anything without asking',
  own: 'does what its own settings allow, and would stop to ask for the rest',
}

async function describeAccess(baton: Baton, order: Order, profile: Profile, examples: Session[]): Promise<string> {
  const { store, machine } = baton
  const table = agents[profile.agent].launchSettings
  if (!table) return accessTexts.own
  const levels: (Access | 'own')[] = []
  for (const session of examples) {
    await recordProcessSettings(store, session, session.pid)
    const before = readLaunchSettings(store, session, session)
    const access = chooseAccess(order, before)
    const { cwd } = session
    const source = { profile: profileNamed(machine, session.profile as string), cwd }
    const chose = access === 'inherited' ? undefined : access
    const { settings } = await inheritSettings(machine, before, source, { profile, cwd }, { chose })
    levels.push(table.accessOf(settings) ?? 'own')
  }
  if (levels.length === 0) {
    if (order.access) return accessTexts[order.access]
    return 'gets no more than the stopped session had, and would stop to ask wherever Baton cannot carry that over'
  }
  const groups = [...Map.groupBy(levels, (level) => level)]
  return groups
    .map(([level, own]) => accessTexts[level] + (groups.length > 1 ? ` (after ${count(own.length, 'session')})` : ''))
    .join('; or ')
}

async function* findWarnings(baton: Baton, profiles: Profile[], examples: Session[], cwd: string) {
  const { store, machine } = baton
  const candidates = listCandidates(baton)
  for (const profile of profiles) {
    const label = profileLabel(machine, profile)
    if (candidates.some((one) => one.profile === profile.name && !one.installed))
      yield `${label} does not seem to be installed, so it would be passed over.`
    else if (!existsSync(profile.folder)) yield `${label} has never been run, so it would stop at its sign-in.`
    const obstacle = await findHookObstacle(machine, profile, cwd)
    if (obstacle?.code === 'held-back') yield `${label} may stop at a question, or run unchecked. ${obstacle.message}`
    if (!submitsPrompt(machine, { agent: profile.agent, profile, cwd }))
      yield `${label} waits for a keypress after it starts, so work that moves there lies still until you come.`
  }
  for (const name of new Set(examples.map(({ profile }) => profile as string))) {
    const profile = profileNamed(machine, name)
    const obstacle = agents[profile.agent].wakesAfterLimit && (await findHookObstacle(machine, profile, cwd))
    if (obstacle)
      yield `${profileLabel(machine, profile)} may go on by itself at the reset, beside its successor. ${obstacle.message}`
  }
  const { terminal } = readSettings(store)
  const programs = terminalsFor(machine, '', '', terminal, true).map(({ argv }) => argv[0])
  if (terminal.trim() === 'none')
    yield 'The terminal setting is `none`, so work would move and no successor would start.'
  else if (programs.every((program) => program === 'tmux') && !findProgram(machine, 'tmux'))
    yield 'There is no display here, and no tmux to start a successor in. Install tmux.'
}

export async function previewOrder(baton: Baton, terms: Terms, cwd: string): Promise<OrderPreview> {
  const { store, machine } = baton
  const { folder, access = null, handBack, duration } = terms
  const profiles = resolveProfiles(machine, terms.targets)
  const givenAt = machine.now()
  const endsAt = duration === undefined ? null : givenAt + parseDuration(duration)
  const project = folder && ensureProject(store, folder).id
  const targets = profiles.map(({ name }) => name)
  const variables = Object.keys(machine.env)
  const order = { id: shortId(6), project, targets, access, handBack, variables, givenAt, endsAt }
  const examples = findExamples(baton, folder)
  const earlier = listOrders(store).find((one) => one.project === project)
  const notes = [
    access && 'That access may be more than a stopped session had. One that may only plan stays so.',
    earlier && `While it stands, it takes the place of order ${earlier.id}.`,
    examples.some(({ status }) => status === 'rate-limited') &&
      'It does not cover a limit that was reached already: approve that relief yourself.',
    'A target must be signed in and trust the folder, or it waits at that question. Baton reports that after two minutes.',
    handBack &&
      'An original that is still open hears the hand-back at its next prompt. If work is unfinished, a new session of its profile takes it.',
    `Hooks alone can move work. To act at a reset, keep Baton running, and the machine awake. \`baton watch\` will do in place of the window. One piece of work moves at most ${maxHops} times a day.`,
  ]
  return {
    order,
    profiles,
    targets: await Promise.all(
      profiles.map(async (profile) => ({
        label: profileLabel(machine, profile),
        access: await describeAccess(baton, order, profile, examples),
      })),
    ),
    warnings: await Array.fromAsync(findWarnings(baton, profiles, examples, folder ?? cwd)),
    notes: notes.filter((note) => typeof note === 'string'),
  }
}
